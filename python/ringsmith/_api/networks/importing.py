"""Makes a function of tensors out of a model, with intervals from samples, and its types."""

# ruff: noqa: ANN401 - An operand is an array or a tensor.

import contextlib
import math
import numbers
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ringsmith._api import fitting, tensors, tracing
from ringsmith._api.contexts import CKKS
from ringsmith._api.networks.model import Model, computed
from ringsmith._api.networks.operators import OPERATORS, Node
from ringsmith._api.proposal import Request
from ringsmith._base import files, progress
from ringsmith._base.errors import CompileError, InputError, ParameterError
from ringsmith._base.files import PathName
from ringsmith._base.locations import Location
from ringsmith._formats import detection
from ringsmith._he.packing import Packing, Shape, bits_of
from ringsmith._he.passes.findings import DepthError
from ringsmith._he.recording import Recording
from ringsmith._he.slots import Slots, TooFewSlotsError
from ringsmith._he.types import Context, Interval, Type, chain_of

_SCALE = 2.0**40
# A network that needs a larger N gets bootstraps. That many levels always do.
_LARGEST_DEGREE, _TOO_MANY_LEVELS = 1 << 16, 40
_PRODUCTS = ("Gemm", "MatMul", "Mul")


class Network:
    """Called with a tensor for each input, it records the model."""

    def __init__(self, path: PathName, samples: object, margin: object) -> None:
        if not (isinstance(margin, numbers.Real) and 0 <= float(margin) < math.inf):
            raise ParameterError(f"a margin is a number from 0 up, not {margin!r}")
        self.__name__ = Path(path).stem
        self._model: Model = Model(path)
        self._seen: dict[str, Interval] = {}
        self._largest: int = 1  # of the positions that a value takes
        self._margin: float = float(margin)
        batches = _batches(self._model, samples)
        for inputs in progress.counted(batches, "samples"):
            self._note(dict(zip(self._model.inputs, inputs, strict=True)))
            self._model.run(inputs, self._measured)

    def types(self, context: Context) -> list[Type]:
        inputs = self._model.inputs.items()
        return [context.tensor(shape, interval=self._interval(name)) for name, shape in inputs]

    def proposed_context(self) -> Context:
        """N holds each value in one ciphertext, if any N up to 2^16 does."""
        slots = min(1 << bits_of(self._largest), _LARGEST_DEGREE // 2)
        if self._least_levels() < _TOO_MANY_LEVELS:
            with contextlib.suppress(_TooLargeError):
                return fitting.fitted(CKKS, _Request(self, slots, (), ()), _SCALE, None, None)
        return CKKS.bootstrappable(_LARGEST_DEGREE, scale=_SCALE, slots=slots)

    def __call__(self, *inputs: Any) -> Any:
        shown = progress.counted(self._model.nodes, "nodes")

        def step(node: Node, values: dict[str, Any]) -> Any:
            tensors.locate(inputs[0], Location(self._model.path, next(shown).number, 1))
            return self._recorded(node, values)

        results = self._model.run(inputs, step)
        return results[0] if len(results) == 1 else results

    def _measured(self, node: Node, values: dict[str, Any]) -> Any:
        result = computed(node, values)
        self._note({node.output: result})
        return result

    def _note(self, values: dict[str, Slots]) -> None:
        for name, array in values.items():
            if not np.isfinite(array).all():
                raise CompileError("a sample gives a value that is infinite or not a number")
            if name not in self._seen:
                self._largest = max(self._largest, Packing.row_major(array.shape, 1).size)
            low, high = self._seen.get(name, (math.inf, -math.inf))
            self._seen[name] = min(low, float(array.min())), max(high, float(array.max()))

    def _interval(self, name: str) -> Interval:
        low, high = self._seen[name]
        extra = self._margin * ((high - low) / 2 or max(abs(high), 1))
        return low - extra, high + extra

    def _recorded(self, node: Node, values: dict[str, Any]) -> Any:
        """A function's operand is first scaled to [-1, 1], which merges into the step before it."""
        operator, name = OPERATORS[node.operator], node.inputs[0]
        if not operator.levels:
            varying = [x for x in node.inputs if x in self._seen]
            if node.operator == "Pow" or (node.operator in _PRODUCTS and len(varying) > 1):
                values |= {x: values[x].within(*self._interval(x)) for x in varying}
            return computed(node, values)
        low, high = self._interval(name)
        centre = 0 if node.operator == "Relu" else (low + high) / 2
        size = 0.5 if node.operator == "MaxPool" else 1  # A maximum is of a difference.
        radius = max(centre - low, high - centre) / size or 1
        t = ((values[name] - centre) / radius).within(-size, size)
        if node.operator == "Relu" and self._bootstraps_each_relu(tensors.context_of(t)):
            t = t.bootstrap()
        values[name] = t * radius + centre
        if operator.is_smooth:
            return t.approximate(lambda t: operator.compute(node, t * radius + centre), (-1, 1))
        return operator.compute(node, t) * radius + centre

    def _bootstraps_each_relu(self, context: Context) -> bool:
        """If no two fit between bootstraps, one goes right before each.

        The convolutions then run on the lowest level, with a fraction of the limbs.
        """
        chain = chain_of(context)
        most = min(self._least_levels(), 2 * OPERATORS["Relu"].levels)
        return chain.can_bootstrap and chain.fresh - chain.floor < most

    def _least_levels(self) -> int:
        levels: dict[str, int] = {}
        for node in self._model.nodes:
            before = max(levels.get(name, 0) for name in node.inputs)
            levels[node.output] = before + OPERATORS[node.operator].levels
        return max(levels.values(), default=0)


class _TooLargeError(Exception):
    """The network fits no N up to the largest without bootstraps."""


@dataclass(frozen=True)
class _Request(Request):
    function: Network

    def record(self, context: Context) -> Recording:
        if context.slots < self.slots:
            raise TooFewSlotsError(f"it needs {self.slots} slots")
        if context.n > _LARGEST_DEGREE:
            raise DepthError("it is too deep")
        return tracing.record(self.function, self.name, self.function.types(context))

    def refusal(self, _largest: int, _reason: str) -> Any:
        return _TooLargeError()


def _batches(model: Model, samples: object) -> list[Sequence[Slots]]:
    """A value for each input, for each run of the model."""
    if samples is None:
        raise ParameterError(
            f"{model.path} needs samples, from which the intervals of its values are taken; give "
            "an array or a .npy file of typical inputs, stacked along the first axis"
        )
    each: Any = [samples] if len(model.inputs) == 1 else samples
    if not isinstance(each, list | tuple) or len(each) != len(model.inputs):
        raise InputError(
            f"samples must be a list with an array for each of the {len(model.inputs)} inputs"
        )
    stacks = list(map(_stacked, each, model.inputs.values()))
    if len(set(map(len, stacks))) > 1:
        raise InputError("each of the model's inputs must have the same number of samples")
    return list(zip(*stacks, strict=True))


def _stacked(given: Any, shape: Shape) -> Slots:
    """If the input's own first axis is the one that is stacked, the last batch is filled up."""
    if isinstance(given, str | os.PathLike):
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
