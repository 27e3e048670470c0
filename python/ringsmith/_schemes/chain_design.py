"""Finds a chain whose levels have given widths, from primes that fit a machine word.

A level of 60 bits is two primes of 30. One of 40 could be two of 20, but that wastes a third of
each word, and for a large N there are no such primes. So a few narrower *terminal* primes stand
before the *main* ones, and a level may take some on while it gives others up, as in Kim, Choi and
Ahn, "Cheddar: A Swift Fully Homomorphic Encryption Library Designed for GPU Architectures".

For each width of terminal primes, a beam search plans the widths of the main ones from the lowest
level up. Each plan is then given real primes, and the cheapest chain wins.
"""

import bisect
import functools
import itertools
import math
import numbers
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ringsmith._base.errors import ParameterError
from ringsmith._base.numbers import is_prime
from ringsmith._poly.ring import MAX_BITS, MAX_LIMBS, check_degree
from ringsmith._schemes.chains import Chain, Level

_LEAST_BITS = 20  # of the widest prime
_TOLERANCE = 0.75  # the bits by which a level may miss its width
_SCARCE_BITS = 5  # Hardly any prime that is 1 modulo 2N is below 2N times 2 to this power.
_TERMINALS = 8  # at most
_TERMINAL_BITS_BELOW = [step / 4 for step in range(33)]  # the widest prime
_BEAM = 24
# Costs are in limbs of one level.
_TRADE_COST = 0.5  # of a level that lacks a prime of the one below, and so is harder to leave
_MISS_COST = 8  # of the square of the bits by which a level misses its width
_IDLE_COST = 0.5  # on each level, of a word of primes that keys have and the top level lacks


class Segment(NamedTuple):
    """Levels that are each this many bits wider than the one below."""

    levels: int
    bits: float
    scale: float | None = None  # of each; if None, a square lands on the level below's
    nested: bool = False  # whether each must have all the primes of the one below


class _Plan(NamedTuple):
    cost: float
    mains: tuple[float, ...]  # the sums of the first 0, 1, 2, ... main primes' widths
    levels: tuple[tuple[int, int], ...]  # how many terminal and main primes each has


def designed(
    n: int,
    segments: Sequence[Segment],
    *,
    scale: float,
    prime_bits: int = 30,
    taken: Collection[int] = (),
) -> Chain:
    """The segments go from the lowest level up. That one has `scale`, and may come out wider."""
    if not isinstance(prime_bits, numbers.Integral) or not _LEAST_BITS <= prime_bits <= MAX_BITS:
        raise ParameterError(f"prime_bits is from {_LEAST_BITS} to {MAX_BITS}, not {prime_bits!r}")
    each = [segment for segment in segments for _ in range(segment.levels)]
    if max(len(each), sum(segment.bits for segment in each) / prime_bits) >= MAX_LIMBS:
        raise ParameterError(
            f"these levels take more than the {MAX_LIMBS - 1} limbs that there are"
        )
    shapes = tuple(Segment(1, segment.bits, nested=segment.nested) for segment in each)
    chain = _cheapest(check_degree(n), shapes, int(prime_bits), frozenset(taken))
    stated = [scale, *(segment.scale for segment in each[1:])]
    levels = tuple(Level(*level[:2], s) for level, s in zip(chain.levels, stated, strict=True))
    return Chain(chain.moduli, levels, 1, len(levels))


@functools.lru_cache(maxsize=64)
def _cheapest(n: int, levels: tuple[Segment, ...], widest: int, taken: frozenset[int]) -> Chain:
    widths = [level.bits for level in levels]
    narrowest = math.log2(2 * n) + _SCARCE_BITS
    chains: list[Chain] = []
    if narrowest <= widest and min(widths) >= narrowest - _TOLERANCE:
        could_trade = max(widths[1:], default=0) > widest
        for below in [None, *_TERMINAL_BITS_BELOW * could_trade]:
            supply = _Supply(2 * n, widest, taken)
            terminals = [] if below is None else supply.several(widest - below, _TERMINALS)
            plans = _Search(terminals, narrowest, widest).plans(levels)
            real = (
                _with_primes(p, widths, terminals, _Supply(2 * n, widest, taken)) for p in plans
            )
            chains += itertools.islice(filter(None, real), 1)
    if not chains:
        raise ParameterError(
            f"too few primes of at most {widest} bits are 1 modulo 2N = {2 * n} to make levels of "
            f"{', '.join(f'{bits:g}' for bits in sorted(set(widths)))} bits; "
            "use fewer or wider levels, or raise prime_bits"
        )
    return min(chains, key=lambda chain: _cost(chain, widths, widest))


def _cost(chain: Chain, widths: Sequence[float], widest: int) -> float:
    levels = range(1, chain.top + 1)
    trades = sum(not chain.holds(level, level - 1) for level in levels[1:])
    misses = sum((a - b) ** 2 for a, b in zip(chain.widths[1:], widths[1:], strict=True))
    idle = (math.log2(math.prod(chain.moduli)) - sum(widths)) / widest
    return (
        sum(map(chain.limbs, levels))
        + _TRADE_COST * trades
        + _MISS_COST * misses
        + _IDLE_COST * chain.top * idle
    )


class _Search:
    """Plans with real terminal primes, and main primes of any width."""

    def __init__(self, terminals: Sequence[int], narrowest: float, widest: int) -> None:
        self._terminals = [0.0, *itertools.accumulate(map(math.log2, terminals))]
        self._narrowest, self._widest = narrowest, widest

    def plans(self, levels: Sequence[Segment]) -> list[_Plan]:
        """The cheapest first."""
        idle_cost = _IDLE_COST * len(levels) / self._widest
        empty = _Plan(0, (0.0,), ())
        beam = [
            _Plan(plan.cost + idle_cost * extra, plan.mains, plan.levels)
            for extra in range(self._widest)
            for plan in self._steps(empty, Segment(1, levels[0].bits + extra))
            if self._bits(plan) > levels[0].bits - _TOLERANCE / 4
        ]
        for level in levels[1:]:
            best: dict[object, _Plan] = {}
            for plan in sorted(step for each in beam for step in self._steps(each, level)):
                best.setdefault(_future(plan), plan)
            beam = list(best.values())[:_BEAM]

        def idle_bits(plan: _Plan) -> float:
            return self._terminals[max(plan.levels)[0]] + plan.mains[-1] - self._bits(plan)

        return sorted(beam, key=lambda plan: plan.cost + idle_cost * idle_bits(plan))

    def _bits(self, plan: _Plan) -> float:
        terminals, mains = plan.levels[-1] if plan.levels else (0, 0)
        return self._terminals[terminals] + plan.mains[mains]

    def _steps(self, plan: _Plan, level: Segment) -> Iterator[_Plan]:
        """The ways to add a level."""
        below, total = plan.levels[-1] if plan.levels else (0, 0), self._bits(plan) + level.bits
        for terminals, bits in enumerate(self._terminals):
            for count, mains in self._mains(plan.mains, total - bits):
                miss, limbs = bits + mains[count] - total, terminals + count
                trades = terminals < below[0] or count < below[1]
                if abs(miss) < _TOLERANCE and limbs > sum(below) and not (trades and level.nested):
                    cost = limbs + _TRADE_COST * trades + _MISS_COST * miss**2
                    yield _Plan(plan.cost + cost, mains, (*plan.levels, (terminals, count)))

    def _mains(
        self, sums: tuple[float, ...], bits: float
    ) -> Iterator[tuple[int, tuple[float, ...]]]:
        """How many main primes come nearest to these bits, with new ones if they are needed."""
        missing = bits - sums[-1]
        if missing < _TOLERANCE:
            yield bisect.bisect(sums, bits - _TOLERANCE), sums
            return
        for count in {math.ceil((missing - slack) / self._widest) for slack in (0, _TOLERANCE)}:
            width = min(max(missing / max(count, 1), self._narrowest), self._widest)
            new = (sums[-1] + width * (i + 1) for i in range(count))
            yield len(sums) - 1 + count, (*sums, *new)


def _future(plan: _Plan) -> object:
    """What the levels above depend on."""
    recent = plan.mains[max(plan.levels[-1][1] - _TERMINALS // 2, 0) :]
    return plan.levels[-1], tuple(round(2 * (b - a)) for a, b in itertools.pairwise(recent))


class _Supply:
    """Hands out each prime that is 1 modulo `order` once."""

    def __init__(self, order: int, widest: int, taken: Collection[int]) -> None:
        self._order, self._limit, self.taken = order, 1 << widest, set(taken)

    def several(self, bits: float, count: int) -> list[int]:
        """Primes whose widths have this mean, or as many as there are. Each evens out the rest."""
        primes: list[int] = []
        for i in range(1, count + 1):
            if prime := self._nearest(i * bits - math.log2(math.prod(primes))):
                primes.append(prime)
                self.taken.add(prime)
        return primes

    def _nearest(self, bits: float) -> int | None:
        order, aim = self._order, min(round(2**bits), self._limit - 1)
        start = (aim - 1) // order * order + 1
        ways = range(start, order, -order), range(start + order, self._limit, order)
        found = (next((q for q in way if q not in self.taken and is_prime(q)), 0) for way in ways)
        return min(filter(None, found), key=lambda q: max(q / aim, aim / q), default=None)


def _with_primes(
    plan: _Plan, widths: Sequence[float], terminals: Sequence[int], supply: _Supply
) -> Chain | None:
    """None if the primes that there are make a level miss its width."""
    used = max(plan.levels)[0]
    moduli, below = list(reversed(terminals[:used])), 0.0
    levels: list[Level] = []
    supply.taken.update(moduli)
    for (count, mains), width in zip(plan.levels, widths, strict=True):
        level = Level(used - count, used + mains)
        if (new := level.stop - len(moduli)) > 0:
            missing = below + width - math.log2(math.prod(moduli[level.start :]))
            moduli += supply.several((missing if levels else plan.mains[mains]) / new, new)
        bits = math.log2(math.prod(moduli[level.start : level.stop]))
        miss = bits - below - width
        if len(moduli) < level.stop or miss < -_TOLERANCE or (levels and miss > _TOLERANCE):
            return None
        levels.append(level)
        below = bits
    return Chain(tuple(moduli), tuple(levels), 1, len(levels))
