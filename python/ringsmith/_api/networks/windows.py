"""The windows that a convolution or a pooling slides over an array [batch, channel, ...]."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ringsmith._base import limits
from ringsmith._base.errors import CompileError
from ringsmith._circuits.tensors.affine import Matrix, matrix_of
from ringsmith._he.packing import Positions, Shape, checked_shape
from ringsmith._he.slots import Slots

Attributes = Mapping[str, Any]

_PADDING, _BEYOND = -1, -2  # With `ceil_mode` the last window may pass even the padding.


class Convolution:
    """On an array it is a dense product, which is many times faster than the sparse matrix."""

    def __init__(self, shape: Shape, weights: Slots, given: Attributes) -> None:
        groups, (outputs, inputs, *kernel) = given.get("group", 1), weights.shape
        if shape[1] != groups * inputs or outputs % groups:
            raise CompileError(
                f"weights of the shape {weights.shape} do not fit {shape[1]} channels"
            )
        windows = _windows(shape, kernel, given, outputs // groups)
        self._shape = (shape[0], outputs, *windows.shape[2:-1])
        self._weights = weights.reshape(groups, outputs // groups, -1)  # [group, output, term]
        # [batch, group, term, pixel], where a term is an input channel and a tap.
        by_tap = windows.reshape(*shape[:2], -1, windows.shape[-1]).swapaxes(-1, -2)
        self._columns = by_tap.reshape(shape[0], groups, self._weights.shape[-1], -1)

    def __call__(self, x: Any) -> Any:  # noqa: ANN401 - an array or a tensor
        if isinstance(x, np.ndarray):
            return (self._weights @ np.append(x, 0)[self._columns]).reshape(self._shape)
        # The axes are the batch, the group, its output, the pixel and the term.
        columns = self._columns.swapaxes(-1, -2)[:, :, np.newaxis]
        rows = np.arange(math.prod(self._shape))
        rows = rows.reshape(len(columns), *self._weights.shape[:2], -1, 1)
        values = self._weights[:, :, np.newaxis] * (columns >= 0)
        matrix = matrix_of(values, rows, columns, (rows.size, x.size))
        return (matrix @ x.ravel()).reshape(self._shape)


def average(shape: Shape, given: Attributes) -> tuple[Matrix, Shape]:
    windows = _windows(shape, given["kernel_shape"], given)
    counted = windows >= (_PADDING if given.get("count_include_pad") else 0)
    values = (windows >= 0) / counted.sum(-1, keepdims=True)
    rows = np.arange(windows[..., 0].size).reshape(*windows.shape[:-1], 1)
    return matrix_of(values, rows, windows, (rows.size, math.prod(shape))), windows.shape[:-1]


def candidates(shape: Shape, given: Attributes) -> Positions:
    """The elements of each window. One of them stands in for the padding, which never wins."""
    windows = _windows(shape, given["kernel_shape"], given)
    return np.where(windows < 0, windows.max(-1, keepdims=True), windows)


def _windows(shape: Shape, kernel: Sequence[int], given: Attributes, uses: int = 1) -> Positions:
    """The numbers of the elements, as [batch, channel, pixel's axes..., tap]."""
    rank = len(kernel)
    if len(shape) != rank + 2:
        raise CompileError(f"a window of {rank} axes does not fit an array of the shape {shape}")
    strides, dilations = (given.get(name, [1] * rank) for name in ("strides", "dilations"))
    spans = [(taps - 1) * step + 1 for taps, step in zip(kernel, dilations, strict=True)]
    pads = _pads(shape[2:], spans, strides, given)
    counts = [
        _count(*each, rounds_up=bool(given.get("ceil_mode")))
        for each in zip(shape[2:], spans, strides, pads, strict=True)
    ]
    if (terms := uses * math.prod([*checked_shape([*shape[:2], *counts]), *kernel])) > (
        limits.DIAGONAL_VALUES
    ):
        raise CompileError(f"it has {terms} terms, and the limit is {limits.DIAGONAL_VALUES}")
    padded = np.arange(math.prod(shape)).reshape(shape)
    for widths, mark in ((pads, _PADDING), ([(0, step) for step in strides], _BEYOND)):
        padded = np.pad(padded, [(0, 0), (0, 0), *widths], constant_values=mark)
    every = np.lib.stride_tricks.sliding_window_view(padded, spans, tuple(range(2, 2 + rank)))
    starts = (slice(0, count * step, step) for count, step in zip(counts, strides, strict=True))
    taps = (slice(None, None, step) for step in dilations)
    key: tuple[Any, ...] = (..., *starts, *taps)
    return np.reshape(every[key], (*shape[:2], *counts, -1))


def _pads(
    extents: Shape, spans: Sequence[int], strides: Sequence[int], given: Attributes
) -> list[tuple[int, int]]:
    mode, rank = given.get("auto_pad", "NOTSET"), len(extents)
    if not mode.startswith("SAME"):
        pads = given.get("pads", [0] * 2 * rank)
        return list(zip(pads[:rank], pads[rank:], strict=True))
    totals = [
        max(0, (extent - 1) // stride * stride + span - extent)
        for extent, span, stride in zip(extents, spans, strides, strict=True)
    ]
    return [(x // 2, x - x // 2) if mode == "SAME_UPPER" else (x - x // 2, x // 2) for x in totals]


def _count(extent: int, span: int, stride: int, pads: tuple[int, int], *, rounds_up: bool) -> int:
    """No window starts in the padding at the end."""
    room = extent + sum(pads) - span
    if not rounds_up:
        return room // stride + 1
    return min(-(-room // stride), (extent + pads[0] - 1) // stride) + 1
