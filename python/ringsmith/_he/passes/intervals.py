"""Bounds each slot of each CKKS value, from the intervals that the user has stated.

Interval arithmetic forgets that x in x (1 - x) is one number. So where a value is a function of a
single earlier one, its source, the source's interval is also cut into pieces, and the bounds are
worked out for each piece apart.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ringsmith._he import clear
from ringsmith._he.graph import Diagonals, needed
from ringsmith._he.recording import Value, factor_of, term_of
from ringsmith._he.slots import Slots
from ringsmith._he.types import Context, Interval

_PIECES = 2048
_HUGE = 1e150  # Bounds stop here, so that no product of two overflows.


@dataclass(frozen=True)
class Bounds:
    """Each array is one number for all the slots, or has one for each."""

    low: Slots  # of the real part
    high: Slots
    imaginary: Slots  # the largest size of the imaginary part

    @staticmethod
    def of(low: Slots | float, high: Slots | float, imaginary: Slots | float = 0.0) -> Bounds:
        return Bounds(*(np.asarray(np.clip(x, -_HUGE, _HUGE)) for x in (low, high, imaginary)))

    @staticmethod
    def exactly(values: Slots) -> Bounds:
        return Bounds.of(values.real, values.real, np.abs(values.imag))

    @property
    def interval(self) -> Interval | None:
        """That of all the slots, unless one may be complex."""
        return None if self.imaginary.any() else (float(self.low.min()), float(self.high.max()))

    @property
    def real_size(self) -> Slots:
        return np.asarray(np.maximum(-self.low, self.high))

    @property
    def size(self) -> Slots:
        return np.asarray(np.hypot(self.real_size, self.imaginary))

    def __add__(self, other: Bounds) -> Bounds:
        return Bounds.of(
            self.low + other.low, self.high + other.high, self.imaginary + other.imaginary
        )

    def __neg__(self) -> Bounds:
        return Bounds(-self.high, -self.low, self.imaginary)

    def __mul__(self, other: Bounds) -> Bounds:
        corners = [x * y for x in (self.low, self.high) for y in (other.low, other.high)]
        low, high = functools.reduce(np.minimum, corners), functools.reduce(np.maximum, corners)
        if other is self:
            low = np.maximum(low, 0)
        both = self.imaginary * other.imaginary
        imaginary = self.real_size * other.imaginary + self.imaginary * other.real_size
        return Bounds.of(low - both, high + both, imaginary)

    def clipped(self, low: float, high: float) -> Bounds:
        return Bounds.of(np.clip(self.low, low, high), np.clip(self.high, low, high))


class _Pieces(NamedTuple):
    source: Value
    bounds: Bounds  # for each piece of the source's interval, in place of each slot


class Intervals:
    """Infers bounds when they are first asked for, so the graph may still be growing."""

    def __init__(self) -> None:
        self._bounds: dict[Value, Bounds | None] = {}
        self._pieces: dict[Value, _Pieces] = {}

    def of(self, value: Value) -> Interval | None:
        """The value's interval, if it is known and real."""
        bounds = self.bounds(value)
        return bounds.interval if bounds else None

    def bounds(self, value: Value) -> Bounds | None:
        for each in needed([value], known=self._bounds):
            self._bounds[each] = self._inferred(each)
        return self._bounds[value]

    def _inferred(self, value: Value) -> Bounds | None:
        operands = [known for x in value.operands if (known := self._bounds[x])]
        if value.operation == "input":
            interval = value.recorder.inputs[value.detail].interval
            return interval and Bounds.of(*interval)
        if value.operation == "within":
            return operands[0].clipped(*value.detail) if operands else Bounds.of(*value.detail)
        if len(operands) < len(value.operands):
            return None
        whole = _of_operation(value, *operands)
        if whole.interval is None or not _treats_slots_alike(value):
            return whole
        pieces = [
            self._pieces_of(x, known) for x, known in zip(value.operands, operands, strict=True)
        ]
        if (
            any(each is None for each in pieces)
            or len({each.source for each in pieces if each}) > 1
        ):
            return whole
        fine = _of_operation(value, *(each.bounds for each in pieces if each))
        self._pieces[value] = _Pieces(self._pieces[value.operands[0]].source, fine)
        return whole.clipped(fine.low.min(), fine.high.max())

    def _pieces_of(self, value: Value, bounds: Bounds) -> _Pieces | None:
        if value not in self._pieces and (interval := bounds.interval):
            ends = np.linspace(*interval, _PIECES + 1)
            self._pieces[value] = _Pieces(value, Bounds.of(ends[:-1], ends[1:]))
        return self._pieces.get(value)


def _treats_slots_alike(value: Value) -> bool:
    if value.operation in {"matrix", "galois", "sum"}:
        return False
    return not getattr(value.detail, "shape", ())


def _of_operation(value: Value, a: Bounds, *rest: Bounds) -> Bounds:  # noqa: C901, PLR0911
    context, arrays = value.recorder.context, (a.low, a.high, a.imaginary)
    match value.operation:
        case "add":
            return a + rest[0]
        case "subtract":
            return a + -rest[0]
        case "multiply":
            return a * rest[0]
        case "negate":
            return -a
        case "add_constant" | "subtract_constant":
            return a + Bounds.exactly(term_of(value))
        case "multiply_constant" | "multiply_integer" | "multiply_monomial":
            return a * Bounds.exactly(factor_of(value))
        case "with_scale":
            return a * Bounds.exactly(np.array(value.detail[1]))
        case "matrix":
            return _matrix_product(context, value.detail, a)
        case "galois":
            return Bounds.of(*(clear.galois(context, x, value.detail) for x in arrays))
        case "sum":
            return Bounds.of(*(clear.window_sum(context, x, value.detail) for x in arrays))
    return a


def _matrix_product(context: Context, matrix: Diagonals, x: Bounds) -> Bounds:
    times = functools.partial(clear.matrix_product, context, matrix)
    real = matrix.values.real
    centre = times(real, (x.high + x.low) / 2)
    radius = times(np.abs(real), (x.high - x.low) / 2)
    if not (x.imaginary.any() or (np.iscomplexobj(matrix.values) and matrix.values.imag.any())):
        return Bounds.of(centre - radius, centre + radius)
    imaginary = np.abs(matrix.values.imag)
    radius += times(imaginary, x.imaginary)
    crossed = times(np.abs(real), x.imaginary) + times(imaginary, x.real_size)
    return Bounds.of(centre - radius, centre + radius, crossed)
