"""Adds a product by i to another value without spending a level.

In SEAL's order of slots, the polynomials that are the same in every slot are a + b sqrt(-2). So a
product by i multiplies the scale by sqrt 2, and no two exact factors bring x and i y to one scale.
Integers p and q with p / q near sqrt 2 nearly do: k bits of scale buy 2 k bits of precision.

A later product may square that excess, and a later constant is coarser by it. So a sum that has
further to go spends a level, unless the program has none to spare.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from ringsmith._he import scales
from ringsmith._he.graph import Node
from ringsmith._he.passes import folding
from ringsmith._he.passes.levels import Levels
from ringsmith._he.passes.rescaling import Rescaling
from ringsmith._he.recording import Recording, Value
from ringsmith._he.types import headroom_bits

# The factors' bits as a share of the scale's: for a constant's precision, and for half its digits.
_FINE, _COARSE = 0.45, 0.25
_LEFT_BITS = 10  # of headroom, for the values
_WORST_ERROR = 2.0**-16  # as a share of a term


def placements(recording: Recording) -> Iterator[Rescaling]:
    """The ways to place a program, the most precise first."""
    after_i: set[Value] = set()
    for value in recording.values:
        if folding.is_times_i(value) or not after_i.isdisjoint(value.operands):
            after_i.add(value)
    sums = {value for value in after_i if value.operation in {"add", "subtract"}}
    last = sums - _going_down(recording) if sums else sums
    yield _ImaginarySums(recording, last, _FINE) if last else Rescaling(recording)
    if sums != last:
        yield _ImaginarySums(recording, sums, _COARSE)


def _going_down(recording: Recording) -> set[Value]:
    """The values on which something on a lower level depends."""
    level = Levels()
    found: set[Value] = set()
    for value in reversed(recording.values):
        goes_on = value in found or value.operation == "lowest_level"
        found.update(x for x in value.operands if goes_on or level(value) < level(x))
    return found


class _ImaginarySums(Rescaling):
    def __init__(self, recording: Recording, sums: set[Value], share: float) -> None:
        super().__init__(recording)
        self._sums, self._bits = sums, share * math.log2(self.context.scale)
        self._is_placing_one = False

    def place(self, value: Value) -> None:
        self._is_placing_one = value in self._sums
        super().place(value)

    def terms(self, a: Node, b: Node) -> tuple[Node, Node]:
        if self._is_placing_one and a.level == b.level:
            x, y = (self.normalized(z) if z.due > (a.due and b.due) else z for z in (a, b))
            if factors := self._factors(x, y):
                scale = scales.Scale(scales.exact(x.type.scale) * factors[0])
                x, y = (
                    self.evaluator.times(z, factor, replace(z.type, scale=scale))
                    for z, factor in zip((x, y), factors, strict=True)
                )
                return x, y
        return super().terms(a, b)

    def _factors(self, a: Node, b: Node) -> tuple[int, int] | None:
        """The integers that bring the scales nearest to each other, if they need any that fit."""
        if a.type.scale > b.type.scale:
            return (factors := self._factors(b, a)) and (factors[1], factors[0])
        ratio = scales.exact(b.type.scale) / scales.exact(a.type.scale)
        bits = min(self._bits, headroom_bits(b.type) - _LEFT_BITS)
        best = Fraction(round(ratio))
        if scales.close(best, ratio):
            return None
        for width in range(math.floor(bits) + 1):
            if not scales.close(best, ratio, 2 ** (-2 * bits)):
                best = ratio.limit_denominator(1 << width)
        return best.as_integer_ratio() if scales.close(best, ratio, _WORST_ERROR) else None
