"""FLINT and Python's integers as an oracle, for any prime, root and kind of ring.

There is no butterfly here: a transform is one polynomial product, by Bluestein's identity.
"""

import functools
from itertools import accumulate, count, repeat
from typing import Any

import flint
import numpy as np
import numpy.typing as npt

from seal_oracle import Words


@functools.cache
def smallest_root(q: int, order: int) -> int:
    """The least root of unity of exactly this order, a power of two."""
    candidates = (pow(g, (q - 1) // order, q) for g in count(2))
    root = next(r for r in candidates if pow(r, order // 2, q) == q - 1)
    return min(_powers(root, order, q)[1::2])


def multiply(a: Words, b: Words, q: int, *, cyclic: bool) -> Words:
    """The product of two rows modulo X^N + 1, or X^N - 1."""
    n = len(a)
    product = flint.nmod_poly(a.tolist(), q) * flint.nmod_poly(b.tolist(), q)
    low, high = product.truncate(n), product.right_shift(n)
    return np.array(_coefficients(low + high if cyclic else low - high, n), np.uint64)


def transform(row: Words, q: int, root: int, *, cyclic: bool, inverse: bool) -> Words:
    """The values at shift * step^rev(j), or the coefficients that have those values."""
    n = len(row)
    shift, step = (1, root) if cyclic else (root, root * root % q)
    reversal = _bit_reversal(n)
    if inverse:
        sums = _evaluate(row[reversal].tolist(), pow(step, -1, q), q)
        unshifted = _times(sums, _powers(pow(shift, -1, q), n, q, first=pow(n, -1, q)), q)
        return np.array(unshifted, np.uint64)
    shifted = _times(row.tolist(), _powers(shift, n, q), q)
    return np.array(_evaluate(shifted, step, q), np.uint64)[reversal]


def _evaluate(a: list[int], w: int, q: int) -> list[int]:
    """a(w^k) for k < N, from i k = C(i + k, 2) - C(i, 2) - C(k, 2)."""
    n = len(a)
    chirp, inverse_chirp = _chirps(w, n, q)
    product = flint.nmod_poly(_times(a, inverse_chirp, q)[::-1], q).mul_low(chirp, 2 * n - 1)
    return _times(_coefficients(product.right_shift(n - 1), n), inverse_chirp, q)


@functools.lru_cache(maxsize=8)
def _chirps(w: int, n: int, q: int) -> tuple[Any, list[int]]:
    """w^C(i, 2) for i < 2N - 1 as a polynomial, and w^-C(i, 2) for i < N."""

    def chirp(base: int, length: int) -> list[int]:
        return list(accumulate(_powers(base, length - 1, q), lambda x, y: x * y % q, initial=1))

    return flint.nmod_poly(chirp(w, 2 * n - 1), q), chirp(pow(w, -1, q), n)


def _powers(base: int, length: int, q: int, first: int = 1) -> list[int]:
    return list(accumulate(repeat(base, length - 1), lambda x, y: x * y % q, initial=first))


def _times(a: list[int], b: list[int], q: int) -> list[int]:
    return [x * y % q for x, y in zip(a, b, strict=True)]


def _coefficients(polynomial: Any, n: int) -> list[int]:  # noqa: ANN401
    coefficients = list(map(int, polynomial.coeffs()))
    return coefficients + [0] * (n - len(coefficients))


@functools.cache
def _bit_reversal(n: int) -> npt.NDArray[np.intp]:
    bits = n.bit_length() - 1
    return np.array([int(f"{i:0{bits}b}"[::-1], 2) for i in range(n)])
