"""Chooses the slots of a linear step's result, so that its matrices have few diagonals.

An element's *anchor* is the position of the first element that it is computed from. Elements that
stay at their anchors need no rotation, as in a slice or a transpose. If anchors collide, each bit
of an index that moves the anchor keeps that stride, and the other bits take the lowest free ones.
After a convolution with a stride, that puts the new channels into the gaps between the pixels,
which is the multiplexed packing of Lee et al., "Low-Complexity Deep Convolutional Neural Networks
on Fully Homomorphic Encryption Using Multiplexed Parallel Convolutions".
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ringsmith._circuits.steps import distinct
from ringsmith._he.packing import Packing, Positions, Shape, are_distinct, bits_of, size_for
from ringsmith._he.slots import Slots

# In baby steps. A ciphertext is dear, since every later operation is done on each.
_CIPHERTEXT_COST = 20.0
_ROTATION_COST = 2.0
_DIAGONAL_COST = 0.1
_DOUBLING_COST = 3.0  # of the period, which the diagonals of later steps have too
_UNBOUNDED = 1 << 48  # a size that no position reaches, from either side of 0


@dataclass(frozen=True, eq=False)
class Layout:
    """Any distinct positions below a size. Only one with a packing can be a program's result."""

    positions: Positions
    size: int
    packing: Packing | None = None

    @staticmethod
    def of(packing: Packing) -> Layout:
        return Layout(packing.positions, packing.size, packing)


@dataclass(frozen=True, eq=False)
class Entries:
    """The nonzero entries of one matrix, from positions of its source to elements."""

    elements: Positions  # in ascending order
    positions: Positions
    values: Slots
    size: int  # of the source

    def offsets(self, target: Layout, row: int) -> Positions:
        """The diagonal of each, modulo the shorter period.

        If the target's period is the shorter one, the product is then summed over its periods. See
        Juvekar, Vaikuntanathan and Chandrakasan, "GAZELLE".
        """
        period = min(self.size, target.size, row)  # a power of two
        return (self.positions - target.positions[self.elements]) & period - 1

    def pairs(self, target: Layout, row: int) -> Positions:
        """A number for the target and source ciphertexts of each, or one for them all."""
        if max(self.size, target.size) <= row:
            return np.zeros(1, np.int64)
        sources = -(-self.size // row)
        return (target.positions // row)[self.elements] * sources + self.positions // row


def chosen(shape: Shape, matrices: Sequence[Entries], row: int, *, is_result: bool) -> Layout:
    """The layout with the least estimated work. Row-major wins a tie."""
    best = Layout.of(Packing.row_major(shape, row))
    least = _cost(best, matrices, row)
    if least <= _CIPHERTEXT_COST * math.ceil(math.prod(shape) / row):
        return best
    for layout in itertools.chain(*(_candidates(shape, each, row) for each in matrices)):
        if (layout.packing or not is_result) and (cost := _cost(layout, matrices, row)) < least:
            best, least = layout, cost
    return best


def diagonal_counts(entries: Entries, target: Layout, row: int) -> tuple[Positions, Positions]:
    """For each pair of ciphertexts, its diagonals, and those of them that need a rotation."""
    keys = distinct(entries.pairs(target, row) * row + entries.offsets(target, row))
    _, pairs = np.unique(keys // row, return_inverse=True)
    return np.bincount(pairs), np.bincount(pairs, keys % row != 0).astype(np.int64)


def _cost(layout: Layout, matrices: Sequence[Entries], row: int) -> float:
    cost, moves = _CIPHERTEXT_COST * math.ceil(layout.size / row), False
    for entries in matrices:
        _, rotated = diagonal_counts(entries, layout, row)
        sums = max(0, bits_of(min(entries.size, row)) - bits_of(layout.size))
        cost += _ROTATION_COST * (np.sqrt(rotated).sum() + sums) + _DIAGONAL_COST * rotated.sum()
        moves |= bool(rotated.any() or sums)
    spare = bits_of(min(layout.size, row)) - bits_of(min(len(layout.positions), row))
    return float(cost + _DOUBLING_COST * spare * moves)


def _candidates(shape: Shape, entries: Entries, row: int) -> Iterator[Layout]:
    anchors = np.full(math.prod(shape), -1)
    firsts = np.flatnonzero(np.diff(entries.elements, prepend=-1))
    anchors[entries.elements[firsts]] = np.minimum.reduceat(entries.positions, firsts)
    fitted = _fitted(anchors.reshape(shape))
    start = _commonest((anchors - fitted.positions)[anchors >= 0])
    for first in dict.fromkeys([0, start]):
        positions = replace(fitted, start=first).positions
        for skipped, size in _windows(positions, entries.size, row):
            strides = tuple(tuple(step % size for step in axis) for axis in fitted.strides)
            yield Layout.of(Packing(shape, strides, size, (first - skipped) % size))
    if anchors.min() >= 0 and not np.array_equal(anchors, positions):
        for skipped, size in _windows(anchors, entries.size, row):
            yield Layout((anchors - skipped) % size, size)


def _windows(positions: Positions, source: int, row: int) -> Iterator[tuple[int, int]]:
    """How many positions to skip, and a size modulo which they stay distinct: least, and as is."""
    signed = (positions + _UNBOUNDED // 2) % _UNBOUNDED - _UNBOUNDED // 2
    skipped = max(0, int(signed.min())) // row * row
    whole = size_for(int(max(signed.max() - skipped, np.ptp(signed))) + 1, row)
    periods = [1 << bit for bit in range(bits_of(len(positions)), bits_of(row) + 1)]
    sizes = (size for size in [*periods, whole] if are_distinct((signed - skipped) % size))
    if least := next(sizes, None):
        yield skipped, least
        if least < min(source, row):
            yield skipped, min(source, row)


def _fitted(anchors: Positions) -> Packing:
    """A negative anchor is unknown."""
    shape = anchors.shape
    bits = [
        (axis, bit) for axis in reversed(range(len(shape))) for bit in range(bits_of(shape[axis]))
    ]
    strides = [[0] * bits_of(extent) for extent in shape]
    placed: set[tuple[int, int]] = set()

    def place(axis: int, bit: int, stride: int) -> bool:
        """Whether the elements whose other bits are placed or zero stay distinct."""
        strides[axis][bit], total = stride, np.zeros(1, np.int64)
        for i, extent in enumerate(shape):
            own = np.zeros((2, 1), np.int64)  # indices, and their positions
            for j in sorted(j for k, j in {*placed, (axis, bit)} if k == i):
                own = np.hstack([own, own + np.array([[1 << j], [strides[i][j]]])])
            total = np.add.outer(total, own[1, own[0] < extent]).ravel()
        if fits := are_distinct(total):
            placed.add((axis, bit))
        return fits

    free = [each for each in bits if not place(*each, _stride(anchors, *each))]
    for each in free:
        next(low for low in itertools.count() if place(*each, 1 << low))
    return Packing(shape, tuple(map(tuple, strides)), _UNBOUNDED)


def _stride(anchors: Positions, axis: int, bit: int) -> int:
    """By how much setting this bit mostly moves the anchor."""
    index = np.arange(anchors.shape[axis] - (1 << bit))
    low, high = (anchors.take(index[index >> bit & 1 == 0] + x, axis) for x in (0, 1 << bit))
    return _commonest((high - low)[(low >= 0) & (high >= 0)])


def _commonest(values: Positions) -> int:
    found, counts = np.unique(values, return_counts=True)
    return int(found[counts.argmax()]) if len(found) else 0
