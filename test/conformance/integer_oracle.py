"""Operands of integers, and their products by GMP and FLINT."""

import random
from collections.abc import Callable, Iterator
from typing import Any

import flint
import numpy as np
import numpy.typing as npt

# Arrays, or nested lists, of Python's integers.
Numbers = Any


def to_words(values: Numbers, bits: int) -> npt.NDArray[np.uint64]:
    """Nested lists of integers, as an operand. It shares no code with `Integers.pack`."""
    array, count = np.array(values, dtype=object), -(-bits // 64)
    data = b"".join((int(x) % (1 << 64 * count)).to_bytes(8 * count, "little") for x in array.flat)
    return np.frombuffer(data, np.uint64).reshape(*array.shape, count)


def patterns(least: int, limit: int, shape: tuple[int, ...], seed: int = 0) -> Iterator[Numbers]:
    """Arrays of Python integers in [least, limit): random, all at either end, and mixed edges."""
    generator = random.Random(seed)
    edges = [least, limit - 1, 0, limit // 2, min(1, limit - 1), max(least, -1)]

    def filled(draw: Callable[[], int]) -> Numbers:
        array = np.empty(shape, dtype=object)
        for index in np.ndindex(shape):
            array[index] = draw()
        return array

    yield filled(lambda: generator.randrange(least, limit))
    yield filled(lambda: limit - 1)
    yield filled(lambda: generator.choice(edges))
    yield filled(lambda: least or generator.randrange(limit))


def polynomial(coefficients: Numbers) -> flint.fmpz_poly:
    return flint.fmpz_poly([int(c) for c in coefficients])


def coefficients_of(product: flint.fmpz_poly | flint.fmpz_mod_poly, count: int) -> Numbers:
    coefficients = [int(c) for c in product.coeffs()]
    return np.array(coefficients + [0] * (count - len(coefficients)), dtype=object)


def cyclotomic_product(a: Numbers, b: Numbers, index: int) -> Numbers:
    product, n = polynomial(a) * polynomial(b), len(a)
    if index == 2 * n:
        # FLINT's division does not see that X^N + 1 is sparse.
        return coefficients_of(product.truncate(n) - product.right_shift(n), n)
    return coefficients_of(product % flint.fmpz_poly.cyclotomic(index), n)


def heaan_product(x: Numbers, y: Numbers, key: Numbers, log_q: int, log_big_q: int) -> Numbers:
    def times(a: Numbers, b: Numbers) -> Numbers:
        return cyclotomic_product(a, b, 2 * len(a))

    q, big_q = 1 << log_q, 1 << log_big_q
    d0, d1, d2 = times(x[0], y[0]), times(x[0], y[1]) + times(x[1], y[0]), times(x[1], y[1]) % q
    switched = [(2 * times(d2, part) + big_q) // (2 * big_q) for part in key]
    return np.array([d0 + switched[0], d1 + switched[1]]) % q
