"""Where the elements of a tensor lie among the slots of its ciphertexts.

Each bit of each index has a stride. An element's *position* is the start plus the strides of its
set bits, modulo the size. A 3 x 3 matrix in rows of four has the strides ((4, 8), (1, 2)), and its
transpose lies in the same slots with ((1, 2), (4, 8)).

A *row* is the r slots that rotate together. Position p is slot p mod r of ciphertext p div r.
A size of less than a row is a power of two, and the slots then repeat with that period.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from ringsmith._base import limits
from ringsmith._base.errors import InputError, ParameterError

Positions = npt.NDArray[np.int64]
Shape = tuple[int, ...]

_MOST_AXES = 16


@dataclass(frozen=True)
class Packing:
    shape: Shape
    strides: tuple[tuple[int, ...], ...]  # of each axis, from the lowest bit up
    size: int
    start: int = 0

    @staticmethod
    def row_major(shape: Shape, row: int) -> Packing:
        """Each axis but the first is padded to a power of two."""
        strides, low, last = [], 0, 0
        for extent in reversed(shape):
            strides.append(tuple(1 << low + bit for bit in range(bits_of(extent))))
            low, last = low + bits_of(extent), last + (extent - 1 << low)
        return Packing(shape, tuple(reversed(strides)), size_for(last + 1, row))

    @functools.cached_property
    def positions(self) -> Positions:
        """Of each element, in row-major order."""
        total = np.array(self.start)
        for extent, strides in zip(self.shape, self.strides, strict=True):
            index = np.arange(extent)
            own = sum(((index >> bit & 1) * step for bit, step in enumerate(strides)), 0 * index)
            total = total[..., np.newaxis] + own
        return np.asarray(total.ravel() % self.size)

    def count(self, row: int) -> int:
        """How many ciphertexts it takes."""
        return -(-self.size // row)

    def packed(self, values: npt.NDArray[Any], row: int, fill: float) -> npt.NDArray[Any]:
        """One period of each ciphertext's slots. Axes of extent 1 may be left out."""
        if values.ndim and [x for x in values.shape if x != 1] != [x for x in self.shape if x != 1]:
            raise InputError(f"the values have the shape {values.shape}, but the type {self.shape}")
        found = np.full(self.size, fill, values.dtype)
        found[self.positions] = values.ravel()
        return found.reshape(self.count(row), -1)

    def unpacked(self, slots: Sequence[npt.NDArray[Any]], row: int) -> npt.NDArray[Any]:
        """The elements, from each ciphertext's slots."""
        return np.concatenate([x[:row] for x in slots])[self.positions].reshape(self.shape)

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("shape", "strides", "size", "start")}

    @staticmethod
    def from_json(stored: Mapping[str, Any], row: int) -> Packing:
        shape, size = checked_shape(stored["shape"]), operator.index(stored["size"])
        if not 0 < size <= limits.TENSOR_SLOTS or size != size_for(size, row):
            raise ParameterError(f"a packing cannot have the size {size}")
        strides = tuple(tuple(operator.index(x) % size for x in axis) for axis in stored["strides"])
        if list(map(len, strides)) != list(map(bits_of, shape)):
            raise ParameterError("a packing has a stride for each bit of each index")
        packing = Packing(shape, strides, size, operator.index(stored["start"]) % size)
        if not are_distinct(packing.positions):
            raise ParameterError("a packing has a slot for each element")
        return packing


def bits_of(extent: int) -> int:
    return (extent - 1).bit_length()


def size_for(span: int, row: int) -> int:
    """The least size with this many positions."""
    return 1 << bits_of(span) if span <= row else -(-span // row) * row


def are_distinct(positions: Positions) -> bool:
    return bool(np.diff(np.sort(positions)).all())


def checked_shape(given: object) -> Shape:
    try:
        extents: Any = given if isinstance(given, Sequence | np.ndarray) else [given]
        shape = tuple(map(operator.index, extents))
    except TypeError:
        raise ParameterError(f"a shape is a tuple of integers, not {given!r}") from None
    if min(shape, default=1) < 1:
        raise ParameterError(f"a tensor has at least one element, so its shape cannot be {shape}")
    if len(shape) > _MOST_AXES or math.prod(1 << bits_of(x) for x in shape) > limits.TENSOR_SLOTS:
        raise ParameterError(
            f"a tensor has at most {_MOST_AXES} axes and, with each rounded up to a power of two, "
            f"{limits.TENSOR_SLOTS} elements, so its shape cannot be {shape}"
        )
    return shape
