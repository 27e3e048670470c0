"""CKKS scales, as exact ratios, and the usual scale of each level.

A product at scale s^2 is rescaled to s^2 / q, the scale of the next level. See Kim,
Papadimitriou and Polyakov, "Approximate Homomorphic Encryption with Reduced Approximation Error".
"""

from __future__ import annotations

import functools
import math
import numbers
from collections.abc import Sequence
from fractions import Fraction

from ringsmith._base.errors import ParameterError
from ringsmith._schemes.chains import Chain

# Scales that differ by less are taken as equal, since an argument's scale may be a mere float.
_TOLERANCE = 2.0**-44
# An argument's scale may be this far from its type's, as `level_scales` is from the truth.
ARGUMENT_TOLERANCE = 2.0**-40
# Each squaring doubles the length of a ratio, so a long one is rounded to this many bits.
_BITS = 256
MAX_BITS = 1000  # of a scale, which a float must hold


class Scale(float):
    """A scale that is the nearest float to its users, and remembers its exact value."""

    ratio: Fraction

    def __new__(cls, ratio: Fraction) -> Scale:
        ratio = min(max(ratio, Fraction(1, 1 << MAX_BITS)), Fraction(2 << MAX_BITS))
        if min(ratio.numerator, ratio.denominator).bit_length() > _BITS:
            unit = Fraction(2) ** (math.frexp(ratio)[1] - _BITS)
            ratio = round(ratio / unit) * unit
        self = super().__new__(cls, ratio)
        self.ratio = ratio
        return self

    def __reduce__(self) -> tuple[type[float], tuple[float]]:
        return float, (float(self),)


def exact(scale: float) -> Fraction:
    return scale.ratio if isinstance(scale, Scale) else Fraction(scale)


def square_root(x: Fraction) -> Fraction:
    return Fraction(math.isqrt(math.floor(x * (1 << 2 * _BITS))), 1 << _BITS)


def close(a: float | Fraction, b: float | Fraction, tolerance: float = _TOLERANCE) -> bool:
    return bool(b * (1 - Fraction(tolerance)) <= a <= b * (1 + Fraction(tolerance)))


def same(a: Fraction, b: Fraction) -> bool:
    """Equal but for the rounding of long ratios and square roots."""
    return close(a, b, 2.0 ** (-_BITS // 2))


def boost(scale: Fraction, wanted: Fraction) -> int:
    """The integer to multiply by, so as to come within half of `wanted` from below."""
    return max(1, math.floor(wanted / scale * Fraction(1 + _TOLERANCE)))


@functools.lru_cache(maxsize=64)
def level_scales(top: float, moduli: tuple[int, ...]) -> Sequence[float]:
    """About what repeated squaring gives with 1 limb, 2 limbs and so on.

    These floats are the default scales of types, so saved ciphertexts depend on their rounding.
    """
    scales = [top]
    for q in reversed(moduli[1:]):
        square = scales[-1] * scales[-1]
        scales.append(square * max(1, int(top * q / square)) / q)
    return scales[::-1]


@functools.lru_cache(maxsize=64)
def of_chain(chain: Chain) -> Sequence[float]:
    """The scale of each level: the stated one, or that whose square lands on the level below."""
    scales: list[float] = []
    for level, (_, _, stated) in enumerate(chain.levels, 1):
        scales.append(stated or Scale(square_root(exact(scales[-1]) * chain.divisor(level))))
    return scales


def runs_away(top: float, moduli: tuple[int, ...]) -> bool:
    """Each squaring doubles the relative excess of the scale over the primes."""
    return max(level_scales(top, moduli)) > 2 * top


def steady(top: float, moduli: tuple[int, ...]) -> float:
    """`top`, or the prime just below it if squarings would otherwise make the scale run away."""
    if not runs_away(top, moduli):
        return top
    least = math.nextafter(min(moduli[1:]), 0)
    return least if least > top / 2 else top


def text(scale: float) -> str:
    """A scale as Python that gives the same float."""
    mantissa, exponent = math.frexp(scale)
    return f"2**{exponent - 1}" if mantissa == 0.5 else repr(scale)


def checked(scale: object, max_bits: float = MAX_BITS) -> float:
    limit = min(max_bits, MAX_BITS)
    if not isinstance(scale, numbers.Real) or not 0 < scale < 2 ** (limit + 1):  # type: ignore[operator]
        raise ParameterError(
            f"a scale must be a positive number below 2^{limit + 1:.0f} here, not {scale!r}"
        )
    return scale if isinstance(scale, Scale) else float(scale)
