"""The levels that bootstrapping takes, below and above those of the user's program."""

import itertools
import math
import numbers
from dataclasses import replace

from ringsmith._base.errors import ParameterError
from ringsmith._circuits import eval_mod
from ringsmith._he import security
from ringsmith._poly.ring import check_degree, pick_primes
from ringsmith._schemes import chain_design
from ringsmith._schemes.chain_design import Segment
from ringsmith._schemes.chains import Chain

_LEAST_DEGREE = 2**10
_SCALE_BITS = 25, 55
_PRIME_BITS = 30
_LOWEST_BITS = 52  # of q0: the message ratio, and a scale far above the noise
_USUAL_SCALE_BITS = 40  # Up to this scale, one prime is enough for a factor of SlotToCoeff.
_EVAL_MOD_BITS = 60
_COEFF_TO_SLOT_BITS = 45  # on average
# Of butterflies in a factor. One more doubles the diagonals, and one fewer may cost a level.
_SLOT_TO_COEFF_STAGES, _COEFF_TO_SLOT_STAGES = 5, 4
_DIGITS = 3  # of key switching, if security leaves room for so many special primes
_LEAST_SPECIAL_PRIMES = 4


def period(slots: int) -> int:
    """The slots that the transforms have. CoeffToSlot has two factors or more."""
    return max(slots, 4)


def slot_to_coeff_stages(period: int) -> list[int]:
    return _split(period, _SLOT_TO_COEFF_STAGES, 1)


def coeff_to_slot_stages(period: int) -> list[int]:
    """The first factor has the cheapest keys. After it, the work grows as the limbs get fewer."""
    first, *rest = _split(period, _COEFF_TO_SLOT_STAGES, 2)
    return [first, *reversed(rest)]


def designed(n: int, levels: int, scale: float, slots: int | None) -> tuple[Chain, list[int]]:
    """The chain, and the special primes. From N = 2^16 on, they have 128-bit security."""
    _check(n, levels, scale, slots)
    n, levels, scale, slots = int(n), int(levels), float(scale), int(slots or n // 2)
    bits, below = math.log2(scale), len(slot_to_coeff_stages(period(slots)))
    segments = [
        Segment(1, _LOWEST_BITS),
        Segment(below, _PRIME_BITS + max(bits - _USUAL_SCALE_BITS, 0) / below, scale),
        Segment(levels, bits),
        Segment(eval_mod.LEVELS, _EVAL_MOD_BITS, scale, nested=True),
        *(Segment(1, width, scale) for width in _coeff_to_slot_widths(period(slots))),
    ]
    limit = security.max_bits(n) if n >= security.LEAST_SPARSE_DEGREE else math.inf
    own = sum(segment.levels * segment.bits for segment in segments) - levels * bits
    most = (limit - own - (_LEAST_SPECIAL_PRIMES + 1) * _PRIME_BITS) // bits
    if levels > most:
        raise ParameterError(
            f"{levels} levels of {bits:.0f} bits and the {own:.0f} bits of bootstrapping leave "
            f"less than 128-bit security at N = {n}; ask for at most {most:.0f} levels, lower the "
            "scale, or raise n"
        )
    chain = chain_design.designed(n, segments, scale=scale, prime_bits=_PRIME_BITS)
    special = pick_primes(n, [_PRIME_BITS] * math.ceil(len(chain.moduli) / _DIGITS), chain.moduli)
    while math.prod([*chain.moduli, *special]).bit_length() > limit:
        del special[0]
    return replace(chain, floor=1 + below, fresh=1 + below + levels), special


def _check(n: int, levels: object, scale: object, slots: object) -> None:
    if check_degree(n) < _LEAST_DEGREE:
        raise ParameterError(f"bootstrapping needs an n of at least {_LEAST_DEGREE}, not {n}")
    if not isinstance(levels, numbers.Integral) or levels < 1:
        raise ParameterError(f"levels must be an integer of at least 1, not {levels!r}")
    least, most = _SCALE_BITS
    if not isinstance(scale, numbers.Real) or not 2**least <= float(scale) <= 2**most:
        raise ParameterError(
            f"bootstrapping needs a scale from 2**{least} to 2**{most}, not {scale!r}"
        )
    if slots is not None and slots not in [1 << bit for bit in range(int(n).bit_length() - 1)]:
        raise ParameterError(f"slots must be a power of two up to N/2 = {n // 2}, not {slots!r}")


def _coeff_to_slot_widths(period: int) -> list[int]:
    """Whole primes, the lowest level first. A narrow level leaves a scale that the next uses up."""
    count = len(coeff_to_slot_stages(period))
    primes = math.ceil(count * _COEFF_TO_SLOT_BITS / _PRIME_BITS)
    ends = [primes * i // count for i in range(count, -1, -1)]
    return [_PRIME_BITS * (upper - lower) for upper, lower in itertools.pairwise(ends)]


def _split(period: int, most: int, least_factors: int) -> list[int]:
    """The stages of each factor, as even as can be, and the most first."""
    stages = period.bit_length() - 1
    count = max(math.ceil(stages / most), least_factors)
    return [(stages + i) // count for i in reversed(range(count))]
