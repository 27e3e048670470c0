"""SEAL's rules for scales and correction factors. Recipes and programs share them."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ringsmith._base.errors import InputError
from ringsmith._schemes.rlwe import SchemeName

_SUMS = ("add", "subtract", "add_plain", "subtract_plain")
_PRODUCTS = ("multiply", "multiply_relinearize", "multiply_plain", "square")


@dataclass(frozen=True)
class Scaling:
    """What a message has been multiplied by: a scale in CKKS, a correction factor in BGV."""

    scale: float = 1.0
    correction_factor: int = 1


def product(a: Scaling, b: Scaling, t: int) -> Scaling:
    """The scaling of a product. The plain modulus t is 0 in CKKS."""
    return Scaling(a.scale * b.scale, a.correction_factor * b.correction_factor % t if t else 1)


def divided(scheme: SchemeName, a: Scaling, q: int, t: int) -> Scaling:
    """The scaling after a division by the prime q. BFV's message shrinks with its modulus."""
    if scheme == "ckks":
        return replace(a, scale=a.scale / q)
    if scheme == "bgv":
        return replace(a, correction_factor=a.correction_factor * pow(q, -1, t) % t)
    return a


def level_factors(moduli: Sequence[int], t: int) -> list[int]:
    """BGV's correction factors with 1 limb, 2 and so on, if squarings start from the last prime."""
    factors = [moduli[-1] % t]
    for q in reversed(moduli[1:]):
        factors.append(factors[-1] ** 2 * pow(q, -1, t) % t)
    return factors[::-1]


def ckks_scale(operation: str, scales: Sequence[float], moduli: Sequence[int]) -> float:
    """The scale of a recipe's result, from the scales and the moduli of its operands."""
    first, last = Scaling(scales[0]), Scaling(scales[-1])
    if operation in _SUMS and not equal_in_seal(first.scale, last.scale):
        raise InputError(f"the scales do not match: {_power(first.scale)} and {_power(last.scale)}")
    if operation in _PRODUCTS:
        return _fitting(product(first, last, 0).scale, moduli)
    if operation == "mod_switch":
        return _fitting(first.scale, moduli[:-1])
    return (divided("ckks", first, moduli[-1], 0) if operation == "rescale" else first).scale


def bgv_factor(operation: str, factors: Sequence[int], moduli: Sequence[int], t: int) -> int:
    """The correction factor of a recipe's result. The terms of a sum have equal factors."""
    result, last = (Scaling(correction_factor=factors[i]) for i in (0, -1))
    if operation in _PRODUCTS and operation != "multiply_plain":
        result = product(result, last, t)
    elif operation == "mod_switch":
        result = divided("bgv", result, moduli[-1], t)
    return result.correction_factor


def balance(f1: int, f2: int, t: int) -> tuple[tuple[int, int], int]:
    """Small units e1 and e2 with e1 f1 = e2 f2 modulo t, and that common correction factor.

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
    best = min(candidates, key=lambda pair: sum(min(e, t - e) for e in pair))
    return best, best[0] * f1 % t


def equal_in_seal(a: float, b: float) -> bool:
    """Whether SEAL would add two ciphertexts of these scales."""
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
