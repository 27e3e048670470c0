"""Runs a model on its samples in the clear, to learn how large its values get."""

# ruff: noqa: ANN401 - A user's samples may be anything.

import math
import numbers
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from ringsmith._api.networks.model import Model, Step, computed
from ringsmith._api.networks.operators import Node
from ringsmith._base import files, progress
from ringsmith._base.errors import CompileError, InputError, ParameterError
from ringsmith._formats import detection
from ringsmith._he.packing import Packing, Shape
from ringsmith._he.slots import Slots
from ringsmith._he.types import Interval

_PATHS = (str, os.PathLike)
_LEAST_SHARE = 0.25  # of the largest channel's size, lest a channel magnify the others' errors
_COMPARED = 100  # the most batches on which an approximation is tried


class Samples:
    """Knows each value that depends on an input, by its name."""

    def __init__(self, model: Model, given: object, margin: object) -> None:
        if not (isinstance(margin, numbers.Real) and 0 <= float(margin) < math.inf):
            raise ParameterError(f"a margin is a number from 0 up, not {margin!r}")
        self._model, self._margin, self._batches = model, float(margin), _batches(model, given)
        self._ranges: dict[str, tuple[Slots, Slots]] = {}  # of each channel
        self.most_positions = 1  # that a value takes
        self._outputs = [self._run(inputs) for inputs in progress.counted(self._batches, "samples")]

    def __contains__(self, name: str) -> bool:
        return name in self._ranges

    def interval(self, name: str) -> Interval:
        """With the margin."""
        lows, highs = self._ranges[name]
        low, high = float(lows.min()), float(highs.max())
        extra = self._margin * ((high - low) / 2 or max(abs(high), 1))
        return low - extra, high + extra

    def sizes(self, name: str) -> Slots:
        """A bound on the size of each channel, with the margin of the largest."""
        sizes = np.abs(self._ranges[name]).max(0)
        largest = sizes.max() or 1
        return np.asarray(np.maximum(sizes + self._margin * largest, _LEAST_SHARE * largest))

    def deviations(self, step: Step) -> list[float]:
        """The most by which each output changes if `step` computes the nodes."""
        changes = [
            [np.abs(a - b).max() for a, b in zip(self._model.run(inputs, step), exact, strict=True)]
            for inputs, exact in zip(self._batches[:_COMPARED], self._outputs, strict=False)
        ]
        return list(map(float, np.max(changes, axis=0)))

    def _run(self, inputs: Sequence[Slots]) -> list[Slots]:
        def measured(node: Node, values: dict[str, Any]) -> Any:
            return self._noted(node.output, computed(node, values))

        return self._model.run(list(map(self._noted, self._model.inputs, inputs)), measured)

    def _noted(self, name: str, array: Slots) -> Slots:
        """Only an image has channels, along its second axis."""
        axes = tuple(i for i in range(array.ndim) if i != 1 or array.ndim < 3)
        low, high = array.min(axes, keepdims=True), array.max(axes, keepdims=True)
        if not np.isfinite([low, high]).all():
            raise CompileError("a sample gives a value that is infinite or not a number")
        if name not in self._ranges:
            self._ranges[name] = low, high
            self.most_positions = max(self.most_positions, Packing.row_major(array.shape, 1).size)
        least, most = self._ranges[name]
        self._ranges[name] = np.minimum(least, low), np.maximum(most, high)
        return array


def _batches(model: Model, samples: object) -> list[Sequence[Slots]]:
    """A value for each input, for each run of the model."""
    if samples is None:
        raise ParameterError(
            f"{model.path} needs samples, from which the intervals of its values are taken; give "
            "an array or a .npy file of typical inputs, stacked along the first axis"
        )
    are_files = isinstance(samples, list | tuple) and any(isinstance(x, _PATHS) for x in samples)
    each: Any = [samples] if len(model.inputs) == 1 and not are_files else samples
    if not isinstance(each, list | tuple) or len(each) != len(model.inputs):
        raise InputError(
            "samples must be a list with one array or file for each of the model's inputs, of "
            f"which it has {len(model.inputs)}"
        )
    stacks = list(map(_stacked, each, model.inputs.values()))
    if len(set(map(len, stacks))) > 1:
        raise InputError("each of the model's inputs must have the same number of samples")
    return list(zip(*stacks, strict=True))


def _stacked(given: Any, shape: Shape) -> Slots:
    """If the input's own first axis is the one that is stacked, the last batch is filled up."""
    if isinstance(given, _PATHS):
        given = detection.read_npy(files.read_binary(given), os.fspath(given))
    try:
        array = np.asarray(given).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError):
        raise InputError("samples must be an array of real numbers") from None
    if not array.size or not array.ndim or array.shape[1:] not in {shape, shape[1:]}:
        raise InputError(
            f"the samples have the shape {array.shape}, but the model takes {shape}; stack such "
            "inputs along the first axis"
        )
    if not np.isfinite(array).all():
        raise InputError("the samples must be finite, but one is infinite or not a number")
    return np.resize(array, (-(-array.size // math.prod(shape)), *shape))
