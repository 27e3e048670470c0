"""Places bootstraps where they take the least time, and gives each the range of its value.

It runs on a folded recording, whose levels are known. The *depth* of a value is the most products
on a path to it. Some bootstraps *reach* a depth if every value up to there has a level. To reach
further, one more layer of bootstraps must cut every path that is too long, and a minimum cut is the
cheapest such layer. A shortest-path search then chooses how far each layer goes.
"""

import heapq
import itertools
import math
from collections.abc import Collection, Iterator, Mapping

from ringsmith._base import locations
from ringsmith._base.errors import CompileError
from ringsmith._he.bootstrapping import SLACK, Range
from ringsmith._he.passes import cuts, folding, levels
from ringsmith._he.passes.intervals import Bounds, Intervals
from ringsmith._he.recording import Recording, Value
from ringsmith._he.types import chain_of, scale_at

# About a bootstrap's time. Precision breaks ties: every second bit of a radius costs one more.
_COMPLEX_COST, _REAL_COST = 20, 14
_TOO_WIDE_COST = 10**4
_NEVER = 10**8
# The error grows with the radius, and at this one is about 1.
_MAX_RADIUS_BITS = 20


def variants(recording: Recording) -> Iterator[Recording]:
    """With the fewest bootstraps, and then with enough for the sums that may give up a level."""
    if not chain_of(recording.context).can_bootstrap:
        yield recording
        return
    yield _placed(recording, set())
    if sums := _uneven_sums(recording):
        yield _placed(recording, sums)


def _uneven_sums(recording: Recording) -> set[Value]:
    """The sums with a term whose scale may not be that of its level."""
    uneven: set[Value] = set()
    for value in recording.values:
        if value.operation == "input":
            kind = recording.inputs[value.detail]
            is_uneven = kind.scale != scale_at(kind.context, kind.limbs)
        else:
            is_free = value.operation in {"bootstrap", "multiply_constant", "matrix"}
            is_uneven = not (is_free or uneven.isdisjoint(value.operands))
        if is_uneven or folding.is_times_i(value) or value.operation == "with_scale":
            uneven.add(value)
    return {value for value in uneven if value.operation in {"add", "subtract"}}


def _placed(recording: Recording, costly: Collection[Value]) -> Recording:
    """Each bootstrap's operand is centred, and its detail is its Range."""
    intervals = Intervals()
    added = _Search(recording, intervals, costly).cheapest()
    stated = [value for value in recording.values if value.operation == "bootstrap"]
    ranges = {value: _range(intervals.bounds(value)) for value in [*stated, *added]}
    for value, (_, radius, _) in ranges.items():
        if radius >> _MAX_RADIUS_BITS > 1:
            with locations.at(value.at):
                raise CompileError(
                    f"a value that is bootstrapped here may reach {radius:.2g}, as far as its "
                    "interval is known, and would lose all its digits; say .within(low, high) of "
                    "it, or of what each turn of a loop starts from"
                )
    widest = max((radius for _, radius, _ in ranges.values()), default=1)

    def bootstrapped(old: Value, x: Value) -> Value:
        centre, radius, is_real = ranges[old]
        here, x.recorder.at = x.recorder.at, old.at
        y = (x - centre).then("bootstrap", Range(radius, widest, is_real)) + centre
        x.recorder.at = here
        return y

    def rule(value: Value, operands: list[Value]) -> Value:
        pairs = zip(value.operands, operands, strict=True)
        operands = [bootstrapped(old, x) if old in added else x for old, x in pairs]
        if value.operation == "bootstrap":
            return bootstrapped(value, operands[0])
        return operands[0].recorder.record(value.operation, operands, value.detail)

    return recording.rewritten(rule)


def _range(bounds: Bounds | None) -> tuple[float, int, bool]:
    """The centre, a radius that is a power of two, and whether the values are real."""
    if bounds is None:
        return 0.0, 1, False
    low, high = float(bounds.low.min()), float(bounds.high.max())
    radius = max((high - low) / 2, float(bounds.imaginary.max()), 1)
    return (low + high) / 2, 1 << math.ceil(math.log2(radius / SLACK)), not bounds.imaginary.any()


class _Search:
    def __init__(
        self, recording: Recording, intervals: Intervals, costly: Collection[Value]
    ) -> None:
        """The `costly` values take a level, though they are no products."""
        self._values, self._intervals = recording.values, intervals
        self._spent = {x: levels.spent(x) + (x in costly) for x in self._values}
        self._chain = chain_of(recording.context)
        counted = levels.Levels()
        self._given = {x: counted(x) for x in self._values if x.operation in {"input", "bootstrap"}}
        self._costs: dict[Value, int] = {}
        self._depths: dict[Value, int] = {}
        for value in self._values:
            before = max((self._depths[x] for x in value.operands), default=0)
            self._depths[value] = before + self._spent[value]

    def cheapest(self) -> frozenset[Value]:
        """The values to bootstrap. If no choice is enough, one that reaches furthest."""
        order, furthest, best = itertools.count(), -1.0, frozenset[Value]()
        pending = [(0, -self._reach(self._levels(best)), next(order), best)]
        while pending and furthest < math.inf:
            cost, behind, _, chosen = heapq.heappop(pending)
            if -behind <= furthest:
                continue
            furthest, best = -behind, chosen
            for layer in dict.fromkeys(self._layers(chosen, furthest)):
                reach = self._reach(self._levels(chosen | layer))
                total = cost + sum(map(self._cost, layer))
                heapq.heappush(pending, (total, -reach, next(order), chosen | layer))
        return best

    def _levels(self, chosen: Collection[Value]) -> dict[Value, int]:
        level = self._given | dict.fromkeys(chosen, self._chain.fresh)
        for value in self._values:
            if value not in level:
                level[value] = min(level[x] for x in value.operands) - self._spent[value]
        return level

    def _reach(self, level: Mapping[Value, int]) -> float:
        failing = (self._depths[x] for x in self._values if level[x] < self._chain.floor)
        return min(failing, default=math.inf) - 1

    def _layers(self, chosen: frozenset[Value], reach: float) -> Iterator[frozenset[Value]]:
        """For each further depth, the cheapest layer that reaches it. The furthest is first."""
        floor, level = self._chain.floor, self._levels(chosen)
        failing = [value for value in self._values if level[value] < floor]
        for steps in range(self._chain.fresh - floor, 0, -1):
            ends = [value for value in failing if self._depths[value] <= reach + steps]
            if layer := self._layer(ends, level, chosen):
                yield layer

    def _layer(
        self, ends: list[Value], level: Mapping[Value, int], chosen: Collection[Value]
    ) -> frozenset[Value]:
        """It is empty if no one layer gives all the ends a level."""
        floor, fresh = self._chain.floor, self._chain.fresh
        needs = dict.fromkeys(ends, floor)
        too_low: dict[Value, list[Value]] = {}  # each value's operands that lack what it needs
        for value in filter(needs.__contains__, reversed(self._values)):
            need = needs[value] + self._spent[value]
            is_start = value in self._given or value in chosen or needs[value] > fresh
            too_low[value] = [] if is_start else [x for x in value.operands if level[x] < need]
            needs |= {x: max(needs.get(x, floor), need) for x in too_low[value]}

        def cost(value: Value) -> int:
            helps = floor <= level[value] and needs[value] <= fresh and not value.is_plaintext
            return self._cost(value) if helps else _NEVER

        layer = cuts.minimum_cut(ends, too_low.__getitem__, cost)
        return frozenset(layer if _NEVER not in map(cost, layer) else ())

    def _cost(self, value: Value) -> int:
        if value not in self._costs:
            _, radius, is_real = _range(self._intervals.bounds(value))
            bits = radius.bit_length() - 1
            usual = (_REAL_COST if is_real else _COMPLEX_COST) + bits // 2
            usual -= value.operation == "leave"  # The subroutine's uses can then share code.
            self._costs[value] = usual if bits <= _MAX_RADIUS_BITS else _TOO_WIDE_COST
        return self._costs[value]
