"""The numbers that travel beside a ciphertext's residues, kept as SEAL keeps them."""

import math
import sys
from collections.abc import Sequence

from ringsmith._base.errors import InputError

_SUMS = ("add", "subtract", "add_plain", "subtract_plain")
_PRODUCTS = ("multiply", "multiply_relinearize", "multiply_plain", "square")


def ckks_scale(operation: str, scales: Sequence[float], moduli: Sequence[int]) -> float:
    """The result's scale, from those of the ciphertexts and plaintexts, whose moduli are given."""
    first, last = scales[0], scales[-1]
    if operation in _SUMS and not close(first, last):
        raise InputError(f"the scales do not match: {_power(first)} and {_power(last)}")
    if operation in _PRODUCTS:
        return _fitting(first * last, moduli)
    if operation == "mod_switch":
        return _fitting(first, moduli[:-1])
    return first / float(moduli[-1]) if operation == "rescale" else first


def bgv_factor(operation: str, factors: Sequence[int], moduli: Sequence[int], t: int) -> int:
    """The result's correction factor, from those of the ciphertexts. A sum's are equal."""
    if operation in _PRODUCTS and operation != "multiply_plain":
        return factors[0] * factors[-1] % t
    return factors[0] * pow(moduli[-1], -1, t) % t if operation == "mod_switch" else factors[0]


def balance(f1: int, f2: int, t: int) -> tuple[int, int]:
    """Small units e1 and e2 with e1 f1 = e2 f2 modulo t, for adding two BGV ciphertexts.

    Each step of Euclid's algorithm on t and f2/f1 gives such a pair, if its remainder is a unit.
    """
    ratio = f2 * pow(f1, -1, t) % t
    candidates = []
    before, (e1, e2) = (t, 0), (ratio, 1)
    while e1:
        if math.gcd(e1, t) == 1:
            candidates.append((e1, e2 % t))
        quotient = before[0] // e1
        before, (e1, e2) = (e1, e2), (before[0] - quotient * e1, before[1] - quotient * e2)
    return min(candidates, key=lambda pair: sum(min(e, t - e) for e in pair))


def close(a: float, b: float) -> bool:
    return abs(a - b) < sys.float_info.epsilon * max(abs(a), abs(b), 1.0)


def _fitting(scale: float, moduli: Sequence[int]) -> float:
    bits = math.prod(moduli).bit_length()
    if not 0 < scale < math.inf or int(math.log2(scale)) >= bits:
        raise InputError(
            f"the result's scale, {_power(scale)}, is out of bounds for a modulus of {bits} bits"
        )
    return scale


def _power(scale: float) -> str:
    return f"{scale!r} (2^{math.log2(scale):.2f})" if 0 < scale < math.inf else repr(scale)
