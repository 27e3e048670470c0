"""Times big-integer products, HEAAN, CMNT and cyclotomic FV, beside GMP and FLINT on one thread."""

import argparse
import fnmatch
import functools
import sys
import timeit
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import flint
import gmpy2
import numpy as np

import integer_oracle
import ringsmith as rs
from bench import runner
from integer_oracle import Numbers
from ringsmith._api import measurement
from ringsmith._driver import compiler

# Of the FV paper's ring, and then of sparse rings of other degrees.
_INDEX = 2783
_INDICES = (25, 81, 253, 729, _INDEX, 6561, 19683)
_MODULI = {125: 2**125 - 9, 135: 2**135 - 45}

# A result, and the call that a peer makes for it.
Solution = tuple[Numbers, Callable[[], object] | None]


@dataclass(frozen=True)
class Case:
    name: str
    program: Any
    options: Mapping[str, Any]
    solve: Callable[..., Solution]
    peer: str = ""


def _bigint(bits: int, product: str | None = None, batch: int = 1) -> Case:
    def solve(a: Numbers, b: Numbers) -> Solution:
        x, y = _mpz(a), _mpz(b)
        return x * y, lambda: x * y

    name = (
        f"bigint-{bits}" + (f"x{batch}" if batch > 1 else "") + (f"-{product}" if product else "")
    )
    options = {"operand_bits": bits, "batch": batch, "schedule": product and {"product": product}}
    return Case(name, "bigint.multiply", options, solve, "GMP")


def _heaan(n: int, log_q: int) -> Case:
    def solve(x: Numbers, y: Numbers, key: Numbers) -> Solution:
        return integer_oracle.heaan_product(x, y, key, log_q, log_q), None

    return Case(f"heaan-{n}-{log_q}", "heaan.multiply", {"n": n, "log_big_q": log_q}, solve)


def _cmnt() -> Iterator[Case]:
    # The times depend on the size of x0 alone.
    x0 = gmpy2.mpz(3) ** 100_948
    scheme = rs.CMNT(int(x0))

    def multiply(a: Numbers, b: Numbers) -> Solution:
        x, y = _mpz(a), _mpz(b)
        return x * y % x0, lambda: x * y % x0

    def encrypt(*inputs: Numbers) -> Solution:
        m, r, b, products = map(_mpz, inputs)

        def compute() -> Numbers:
            return (m + 2 * r + 2 * (b * products).sum()) % x0

        return compute(), compute

    one = scheme.ciphertext().array(1)
    yield Case("cmnt-multiply", scheme.multiply, {"types": [one, one]}, multiply, "GMP")
    noise, factors = rs.Integers(169, signed=True), rs.Integers(42).array(12, 12)
    types = [rs.Integers(1), noise, factors, scheme.ciphertext().array(12, 12)]
    yield Case("cmnt-encrypt", scheme.encrypt, {"types": types}, encrypt, "GMP")


def _fv_encrypt(bits: int, count: int) -> Case:
    q = _MODULI[bits]
    scheme = rs.CyclotomicFV(_INDEX, q)
    n, phi, modular = scheme.degree, flint.fmpz_poly.cyclotomic(_INDEX), flint.fmpz_mod_poly_ctx(q)

    def solve(key: Numbers, m: Numbers, u: Numbers, e: Numbers) -> Solution:
        """FLINT is given the message already added to the error."""
        e[:, 0] += m * (q // 2)
        terms = [(key[i], u[k], e[k, i]) for k in range(count) for i in range(2)]
        exact = [list(map(integer_oracle.polynomial, term)) for term in terms]

        def compute() -> list[Any]:
            return [modular(_fold(a * b, _INDEX) % phi + c) for a, b, c in exact]

        return [integer_oracle.coefficients_of(each, n) for each in compute()], compute

    binary, errors = rs.Integers(1).array(count, n), rs.Integers(6, signed=True).array(count, 2, n)
    types = [scheme.ciphertext(), binary, binary, errors]
    return Case(f"fv-encrypt-{bits}x{count}", scheme.encrypt, {"types": types}, solve, "FLINT")


def _cyclotomic(index: int, product: str) -> Case:
    q, phi = _MODULI[125], flint.fmpz_poly.cyclotomic(index)

    def solve(a: Numbers, b: Numbers) -> Solution:
        modular = flint.fmpz_mod_poly_ctx(q)
        x, y = map(integer_oracle.polynomial, (a, b))
        expected = integer_oracle.cyclotomic_product(a, b, index) % q
        return expected, lambda: modular(_fold(x * y, index) % phi)

    options = {"index": index, "modulus": q, "schedule": {"product": product}}
    return Case(f"degree-{phi.degree()}-{product}", "cyclotomic.multiply", options, solve, "FLINT")


def cases() -> list[Case]:
    return [
        _bigint(4096, batch=4096),
        _bigint(196_608),
        _bigint(786_432),
        _bigint(786_432, "goldilocks"),
        _bigint(786_432, batch=32),
        _bigint(1 << 22),
        *_cmnt(),
        _heaan(1 << 14, 300),
        _heaan(1 << 16, 1200),
        *(_fv_encrypt(bits, count) for bits in _MODULI for count in (1, 4)),
        *(_cyclotomic(index, product) for index in _INDICES for product in ("karatsuba", "primes")),
    ]


def _mpz(numbers: Numbers) -> Numbers:
    return np.frompyfunc(gmpy2.mpz, 1, 1)(numbers)


def _fold(product: flint.fmpz_poly, index: int) -> flint.fmpz_poly:
    """Modulo X^m - 1, which spares FLINT most of its division."""
    return product.truncate(index) + product.right_shift(index)


def _measure(case: Case, kernel: rs.Kernel, threads: Sequence[int]) -> Iterator[runner.Row]:
    inputs = measurement.random_inputs(kernel)
    kinds = (
        rs.Integers(each["bits"], signed=each["signed"]) for each in kernel.description["inputs"]
    )
    numbers = [np.array(kind.unpack(x), object) for kind, x in zip(kinds, inputs, strict=True)]
    result, peer = case.solve(*numbers)
    peer_us = 1e6 * min(timeit.repeat(peer, number=1, repeat=9)) if peer else None
    for count in threads:
        timing = measurement.measure(kernel, inputs, threads=count)
        (words,) = timing.outputs
        expected = integer_oracle.to_words(result, 64 * words.shape[-1])
        right = np.array_equal(words.ravel(), expected.ravel())
        yield {
            "case": case.name,
            "threads": count,
            "kernels": kernel.description["kernels"],
            "median_us": timing.median_us if right else None,
            "peer": case.peer,
            "peer_us": peer_us,
            "speedup": peer_us / timing.median_us if right and peer_us else None,
            "error": None if right else "the output is wrong",
        }


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CASE", help="names or patterns; default: all")
    parser.add_argument("--target", default="auto")
    parser.add_argument("--threads", type=int, action="append", help="for a CPU; may be repeated")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args(argv)
    patterns = options.names or ["*"]
    selected = [case for case in cases() if any(fnmatch.fnmatch(case.name, p) for p in patterns)]
    if not selected:
        parser.error(f"the cases are {', '.join(case.name for case in cases())}")

    build = functools.partial(rs.compile, target=compiler.resolve_target(options.target))
    with ThreadPoolExecutor(runner.CORES) as pool:
        kernels = list(pool.map(lambda case: build(case.program, **case.options), selected))
    rows = [
        row
        for case, kernel in zip(selected, kernels, strict=True)
        for row in _measure(case, kernel, options.threads or [1])
    ]
    columns = ("case", "threads", "kernels", "median_us", "peer", "peer_us", "speedup")
    return runner.report(rows, columns, options)


if __name__ == "__main__":
    sys.exit(main())
