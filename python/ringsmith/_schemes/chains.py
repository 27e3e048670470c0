"""A modulus chain: the primes that a ciphertext has on each level.

Levels count from 1, and each has a run of the data primes, in their one fixed order. In SEAL's
chain, level l has the first l primes. In others a level may have several more than the one below,
or have some in place of others. Here a, b, c and d have 25 bits, the rest have 30, and each
rescaling divides by about 2^40:

    level 4    . . . . e f g h i j
    level 3    . . c d e f g
    level 2    a b c d
    level 1    . . . . e f

Each level has more limbs than the one below, so the number of limbs tells the level.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from ringsmith._base.errors import ParameterError


class Level(NamedTuple):
    start: int
    stop: int
    scale: float | None = None  # if it is stated, and does not follow from the level below


@dataclass(frozen=True)
class Chain:
    moduli: tuple[int, ...]
    levels: tuple[Level, ...]  # the lowest first
    floor: int  # the level that has no product left; those below serve bootstrapping
    fresh: int  # the level of a fresh ciphertext; those above serve bootstrapping

    def __post_init__(self) -> None:
        bounds = [self.floor, self.fresh, *(end for level in self.levels for end in level[:2])]
        if any(type(bound) is not int for bound in bounds):
            raise ParameterError("a chain's levels and their bounds must be integers")
        if not 1 <= self.floor <= self.fresh <= self.top:
            raise ParameterError(f"a chain of {self.top} levels has no level {self.fresh}")
        if not all(0 <= start < stop <= len(self.moduli) for start, stop, _ in self.levels):
            raise ParameterError(f"each level must have some of the {len(self.moduli)} primes")
        for lower, upper in itertools.pairwise(map(self.primes, range(1, self.top + 1))):
            if len(upper) <= len(lower) or math.prod(upper) <= math.prod(lower):
                raise ParameterError("each level must have more limbs and bits than the one below")

    @property
    def top(self) -> int:
        return len(self.levels)

    @property
    def can_bootstrap(self) -> bool:
        return self.floor > 1 and self.fresh < self.top

    @property
    def has_scales(self) -> bool:
        """SEAL's chain has none: its scales follow from that of a fresh ciphertext."""
        return self.levels[0].scale is not None

    @property
    def widths(self) -> list[float]:
        """The bits that each level adds."""
        totals = [math.log2(math.prod(self.primes(i + 1))) for i in range(self.top)]
        return [upper - lower for lower, upper in itertools.pairwise([0.0, *totals])]

    def span(self, level: int) -> slice:
        """Where the level's primes lie among the data primes."""
        if not 1 <= level <= self.top:
            raise IndexError(f"there is no level {level}")
        return slice(*self.levels[level - 1][:2])

    def primes(self, level: int) -> tuple[int, ...]:
        return self.moduli[self.span(level)]

    def limbs(self, level: int) -> int:
        return len(self.primes(level))

    def level(self, limbs: int) -> int:
        if limbs not in self._by_limbs:
            counts = ", ".join(map(str, self._by_limbs))
            allowed = f"one of {counts}" if self.has_scales else f"from 1 to {self.top}"
            raise ParameterError(f"limbs must be {allowed}, not {limbs}")
        return self._by_limbs[limbs]

    def divisor(self, level: int, lower: int | None = None) -> Fraction:
        """What a rescaling from this level divides by, on its way to the next or to `lower`."""
        below = self.primes(level - 1 if lower is None else lower)
        return Fraction(math.prod(self.primes(level)), math.prod(below))

    def holds(self, level: int, lower: int) -> bool:
        """Whether dropping limbs leads from a level to the other."""
        outer, inner = self.span(level), self.span(lower)
        return bool(outer.start <= inner.start and inner.stop <= outer.stop)

    def last_stop(self, level: int, lower: int) -> int:
        """The lowest level above `lower` to which dropping limbs leads from this one."""
        return min(each for each in range(lower + 1, level + 1) if self.holds(level, each))

    def to_json(self) -> dict[str, Any]:
        levels = [{"start": a, "stop": b, "scale": scale} for a, b, scale in self.levels]
        return {"levels": levels, "floor": self.floor, "fresh": self.fresh}

    @staticmethod
    def from_json(moduli: tuple[int, ...], stored: Mapping[str, Any]) -> Chain:
        levels = tuple(Level(x["start"], x["stop"], x["scale"]) for x in stored["levels"])
        return Chain(moduli, levels, stored["floor"], stored["fresh"])

    @functools.cached_property
    def _by_limbs(self) -> dict[int, int]:
        return {stop - start: i for i, (start, stop, _) in enumerate(self.levels, 1)}


@functools.lru_cache(maxsize=64)
def prime_by_prime(moduli: tuple[int, ...]) -> Chain:
    """SEAL's chain."""
    return Chain(moduli, tuple(Level(0, i + 1) for i in range(len(moduli))), 1, len(moduli))
