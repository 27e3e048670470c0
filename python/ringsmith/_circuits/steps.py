"""Writes each offset of a matrix's diagonals as a baby step plus a giant step."""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

Offsets = npt.NDArray[np.int64]

# The work of a giant step and of a product by a diagonal, in baby steps, which share a ModUp.
# A giant step takes longer than that, but the lower figure saves keys.
GIANT_COST = 2.0
_PRODUCT_COST = 0.05
_FEW = 4096  # Up to this many numbers are sorted in no time.
_TRIES = 256  # of each kind of modulus


class Steps(NamedTuple):
    """The two steps of each offset."""

    baby: Offsets
    giant: Offsets

    def cost(self, giant_cost: float = GIANT_COST) -> float:
        babies, giants = distinct(self.baby), distinct(self.giant)
        rotations = np.count_nonzero(babies) + giant_cost * np.count_nonzero(giants)
        return float(rotations + _PRODUCT_COST * len(babies) * len(giants))


def consecutive(offsets: Offsets, block: int) -> Steps:
    """Baby steps 0, 1, 2, ... Stored keys serve a dense matrix only while this choice stays."""
    counts = range(1, min(block, 4 * len(offsets)) + 1)
    splits = (Steps(offsets % count, offsets - offsets % count) for count in counts)
    return min(splits, key=Steps.cost)


def strided(
    offsets: Offsets, period: int, babies: int | None = None, giant_cost: float = GIANT_COST
) -> Steps:
    """The cheapest steps, or those with this many baby steps. Offsets count modulo the period.

    Steps may be negative, so an offset of 0 gives a baby step and a giant step that cost nothing.
    """
    return _strided(tuple(centred(offsets, period).tolist()), period, babies, giant_cost)


@functools.lru_cache(maxsize=64)
def _strided(given: tuple[int, ...], period: int, babies: int | None, giant_cost: float) -> Steps:
    """The layers of a network have the same offsets again and again."""
    offsets = np.array(given)
    stride = math.gcd(period, *(offsets - offsets[0]).tolist())

    def with_baby(baby: Offsets) -> Steps:
        return Steps(centred(baby, period), centred(offsets - baby, period))

    if babies:
        return with_baby(offsets % (stride * babies))
    splits = map(with_baby, _baby_steps(offsets, stride, period))
    return min(splits, key=lambda steps: steps.cost(giant_cost))


def distinct(numbers: Offsets) -> Offsets:
    """In ascending order. `np.unique` hashes, which takes several times as long."""
    if len(numbers) > _FEW and (span := int(np.ptp(numbers))) < len(numbers):
        least, is_there = numbers.min(), np.zeros(span + 1, bool)
        is_there[numbers - least] = True
        return np.asarray(np.flatnonzero(is_there) + least)
    ordered = np.sort(numbers)
    return ordered.compress(np.append(True, ordered[1:] != ordered[:-1]))


def centred(offsets: Offsets, modulus: int) -> Offsets:
    return (offsets + modulus // 2) % modulus - modulus // 2


def _baby_steps(offsets: Offsets, stride: int, period: int) -> Iterator[Offsets]:
    """Remainders, or what they leave.

    A convolution's offsets lie round the multiples of a row's length, which is itself an offset.
    """
    moduli = {stride * count for count in range(1, min(_TRIES, period // stride) + 1)}
    moduli |= {1 << bit for bit in range(period.bit_length())}
    moduli |= set(np.unique(np.abs(offsets))[:_TRIES].tolist()) - {0}
    for modulus in sorted(moduli):
        for remainders in (offsets % modulus, centred(offsets, modulus)):
            yield remainders
            yield offsets - remainders
