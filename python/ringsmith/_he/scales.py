"""CKKS scales: there is one for each level, so that terms on a level can always be added.

A product at scale s^2 is rescaled to s^2 / q, the scale of the next level. See Kim,
Papadimitriou and Polyakov, "Approximate Homomorphic Encryption with Reduced Approximation Error".
"""

import functools
import math
import numbers
from collections.abc import Sequence

from ringsmith._base.errors import ParameterError

# Scales that differ by less are taken as equal. The error is far below any encoding's.
_TOLERANCE = 2.0**-48


def close(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=_TOLERANCE)


def boost(scale: float, q: int, wanted: float) -> int:
    """The integer to multiply by before dividing by q, so as to stay within half of `wanted`."""
    return max(1, int(wanted * q / scale))


@functools.lru_cache(maxsize=64)
def level_scales(top: float, moduli: tuple[int, ...]) -> Sequence[float]:
    """The scale for 1 limb, 2 limbs and so on. A scale past the range of a float is infinite."""
    scales = [top]
    for q in reversed(moduli[1:]):
        square = scales[-1] * scales[-1]
        scales.append(square * boost(square, q, top) / q)
    return scales[::-1]


def steady(top: float, moduli: tuple[int, ...]) -> float:
    """`top`, or the prime just below it if the lower levels' scales would otherwise run away.

    Each level doubles the relative excess of the scale over the primes. A shortfall does no harm.
    """
    if max(level_scales(top, moduli)) <= 2 * top:
        return top
    least = math.nextafter(min(moduli[1:]), 0)
    return least if least > top / 2 else top


def text(scale: float) -> str:
    """A scale as exact Python."""
    mantissa, exponent = math.frexp(scale)
    return f"2**{exponent - 1}" if mantissa == 0.5 else repr(scale)


def checked(scale: object, max_bits: float) -> float:
    limit = min(max_bits, 1000)  # which a float holds
    if not isinstance(scale, numbers.Real) or not 0 < scale < 2 ** (limit + 1):  # type: ignore[operator]
        raise ParameterError(
            f"a scale must be a positive number below 2^{limit + 1:.0f} here, not {scale!r}"
        )
    return float(scale)
