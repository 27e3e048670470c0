"""`ringsmith demo`."""

import argparse
import time
from collections.abc import Sequence

from ringsmith._api import compilation, measurement
from ringsmith._base.errors import KernelError
from ringsmith._driver import compiler
from ringsmith._poly.ring import primes
from ringsmith._runtime.binding import Array

SUMMARY = "compile a BGV multiplication, run it, check it and time it"

_N = 8192
_BITS = 54
_LIMBS = 4
# Holds a coefficient of a sum of two integer products, which is below 2 N q^2.
_FIELD_BYTES = (2 * _BITS + _N.bit_length() + 7) // 8


def configure(parser: argparse.ArgumentParser) -> None:
    """The demo has no options."""


def execute(_arguments: argparse.Namespace) -> int:
    moduli = primes(_N, [_BITS] * _LIMBS)
    target = compiler.resolve_target("auto")
    place = "the CPU (no GPU found)" if target == "cpu" else f"the GPU ({target})"
    print(f"BGV multiplication in coefficient form: N = {_N}, {_LIMBS} primes of {_BITS} bits")
    print(f"Compiling for {place}...", flush=True)
    start = time.perf_counter()
    kernel = compilation.compile("bgv.multiply", n=_N, moduli=moduli, form="coeff", target=target)
    seconds = time.perf_counter() - start
    print(f"Compiled in {seconds:.1f} s; launches in a call: {kernel.description['kernels']}")

    a, b = measurement.random_inputs(kernel)
    timing = measurement.measure(kernel, [a, b])
    (product,) = timing.outputs
    print("Checking against Python's integers...", flush=True)
    for limb, q in enumerate(moduli):
        if product[:, limb].tolist() != _tensor(a[:, limb], b[:, limb], q):
            raise KernelError(f"the product is wrong modulo {q}; this is a bug in Ringsmith")
    print(f"Correct: all {product.size} residues match.")
    print(f"Time: {timing.median_us:.1f} us a multiplication")
    return 0


def _tensor(a: Array, b: Array, q: int) -> list[list[int]]:
    """Multiply without any transform: a polynomial is packed into one long integer."""
    a0, a1, b0, b1 = (_pack(part.tolist()) for part in (*a, *b))
    return [_unpack(part, q) for part in (a0 * b0, a0 * b1 + a1 * b0, a1 * b1)]


def _pack(coefficients: Sequence[int]) -> int:
    fields = b"".join(c.to_bytes(_FIELD_BYTES, "little") for c in coefficients)
    return int.from_bytes(fields, "little")


def _unpack(packed: int, q: int) -> list[int]:
    """Split a product into its coefficients, and reduce it modulo X^N + 1 and q."""
    data = packed.to_bytes(2 * _N * _FIELD_BYTES, "little")
    starts = range(0, len(data), _FIELD_BYTES)
    full = [int.from_bytes(data[i : i + _FIELD_BYTES], "little") for i in starts]
    return [(low - high) % q for low, high in zip(full[:_N], full[_N:], strict=True)]
