"""Makes a function of tensors out of a model, and proposes its context."""

# ruff: noqa: ANN401 - An operand is an array or a tensor.

import contextlib
import math
import numbers
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ringsmith._api import fitting, tensors, tracing
from ringsmith._api.contexts import CKKS
from ringsmith._api.networks import activations
from ringsmith._api.networks.model import Model, computed
from ringsmith._api.networks.operators import OPERATORS, Node
from ringsmith._api.networks.samples import Samples
from ringsmith._api.proposal import Request
from ringsmith._base import progress
from ringsmith._base.errors import CompileError, ParameterError
from ringsmith._base.files import PathName
from ringsmith._base.locations import Location
from ringsmith._he.packing import bits_of
from ringsmith._he.passes.findings import DepthError
from ringsmith._he.recording import Recording
from ringsmith._he.slots import TooFewSlotsError
from ringsmith._he.types import Context, Type, chain_of

_SCALE = 2.0**40
# A network that needs a larger N gets bootstraps. That many levels always do.
_LARGEST_DEGREE, _TOO_MANY_LEVELS = 1 << 16, 44
# From this depth on, ReLUs are short if that changes no output by more than this share of its size.
_DEEP, _TOLERATED = 30, 0.05
_BEYOND_THE_SAMPLES = 2  # An input's error may be this many times the largest of the samples'.
# A short ReLU's error hides the noise of a scale at which a level is one 32-bit word. Two of them
# fit between bootstraps, each with a linear step after it, and the first has one before it too.
_SHORT_SCALE, _SHORT_LEVELS = 2.0**30, 2 * (activations.SHORT_RELU_LEVELS + 1) + 1
_PRODUCTS = ("Gemm", "MatMul", "Mul")


class Network:
    """Called with a tensor for each input, it records the model."""

    def __init__(
        self, path: PathName, samples: object, margin: object, error: object = None
    ) -> None:
        if error is not None and not (isinstance(error, numbers.Real) and float(error) > 0):
            raise ParameterError(f"an error must be a positive number, not {error!r}")
        self.__name__ = Path(path).stem
        self._model: Model = Model(path)
        self._samples: Samples = Samples(self._model, samples, margin)
        self._activations: dict[Node, activations.Activation] = {}
        self._has_short_relus: bool = False
        # The most by which the approximations change each output.
        self._errors: list[float] = self._approximated(None if error is None else float(error))

    def types(self, context: Context) -> list[Type]:
        interval, inputs = self._samples.interval, self._model.inputs.items()
        return [context.tensor(shape, interval=interval(name)) for name, shape in inputs]

    def proposed_context(self) -> Context:
        """N holds each value in one ciphertext, if any N up to 2^16 does."""
        slots = min(1 << bits_of(self._samples.most_positions), _LARGEST_DEGREE // 2)
        if self._least_levels() < _TOO_MANY_LEVELS:
            with contextlib.suppress(_TooLargeError):
                return fitting.fitted(CKKS, _Request(self, slots, (), ()), _SCALE, None, None)
        if self._has_short_relus:
            return CKKS.bootstrappable(_LARGEST_DEGREE, _SHORT_LEVELS, _SHORT_SCALE, slots)
        return CKKS.bootstrappable(_LARGEST_DEGREE, scale=_SCALE, slots=slots)

    def recording(self, context: Context) -> Recording:
        """With bootstraps, the last layers run on the lowest levels, and leave the results none."""
        found = tracing.record(self, self.__name__, self.types(context))
        if self._bootstrapped(context):
            found = replace(found, results=[x.then("lowest_level") for x in found.results])
        boundary = found.boundary and replace(found.boundary, further_errors=self._errors)
        return replace(found, boundary=boundary)

    def __call__(self, *inputs: Any) -> Any:
        shown = progress.counted(self._model.nodes, "nodes")
        bootstrapped = self._bootstrapped(tensors.context_of(inputs[0]))

        def step(node: Node, values: dict[str, Any]) -> Any:
            tensors.locate(inputs[0], Location(self._model.path, next(shown).number, 1))
            if activation := self._activations.get(node):
                t = activation.scaled(values[node.inputs[0]])
                t = t.bootstrap() if node in bootstrapped else t
                values[node.inputs[0]] = activation.unscaled(t)
                return activation.of_scaled(t, shares_code=bool(bootstrapped))
            varying = [x for x in node.inputs if x in self._samples]
            if node.operator == "Pow" or (node.operator in _PRODUCTS and len(varying) > 1):
                values |= {x: values[x].within(*self._samples.interval(x)) for x in varying}
            return computed(node, values)

        results = self._model.run(inputs, step)
        return results[0] if len(results) == 1 else results

    def _approximated(self, error: float | None) -> list[float]:
        """Choose the activations, and give the outputs' errors."""
        self._choose(has_short_relus=False)
        has_relus = any(node.operator == "Relu" for node in self._activations)
        if has_relus and (error or self._least_levels() >= _DEEP):
            self._choose(has_short_relus=True)
            sizes = (self._samples.sizes(name).max() for name in self._model.outputs)
            errors = self._measured_errors()
            if all(e <= (error or _TOLERATED * x) for e, x in zip(errors, sizes, strict=True)):
                return errors
            self._choose(has_short_relus=False)
        errors = self._measured_errors()
        if max(errors) > (error or math.inf):
            raise CompileError(
                f"{self._model.path}: approximating its activations changes an output by up to "
                f"{max(errors):.2g}; allow that error, or lower the margin"
            )
        return errors

    def _choose(self, *, has_short_relus: bool) -> None:
        self._has_short_relus = has_short_relus
        self._activations = {
            node: activations.of(node, self._samples, has_short_relus=has_short_relus)
            for node in self._model.nodes
            if OPERATORS[node.operator].is_activation
        }

    def _measured_errors(self) -> list[float]:
        random = np.random.default_rng(0)  # so that a model always gets one estimate

        def step(node: Node, values: dict[str, Any]) -> Any:
            if activation := self._activations.get(node):
                return activation.in_the_clear(values[node.inputs[0]], random)
            return computed(node, values)

        return [_BEYOND_THE_SAMPLES * each for each in self._samples.deviations(step)]

    def _least_levels(self) -> int:
        return max(self._levels(math.inf)[0].values(), default=0)

    def _bootstrapped(self, context: Context) -> set[Node]:
        chain = chain_of(context)
        return self._levels(chain.fresh - chain.floor)[1] if chain.can_bootstrap else set()

    def _levels(self, most: float) -> tuple[dict[str, int], set[Node]]:
        """The levels spent on each value since a bootstrap, and the ReLUs that follow one.

        A ReLU follows one unless it leaves a level for the next linear step. Convolutions then run
        on the lowest levels, with a fraction of the limbs.
        """
        spent: dict[str, int] = {}
        bootstrapped = set()
        for node in self._model.nodes:
            spent[node.output] = max(spent.get(name, 0) for name in node.inputs)
            if activation := self._activations.get(node):
                spent[node.output] += 1 + activation.levels
                if node.operator == "Relu" and spent[node.output] >= most:
                    spent[node.output] = activation.levels
                    bootstrapped.add(node)
        return spent, bootstrapped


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
        return self.function.recording(context)

    def refusal(self, _largest: int, _reason: str) -> Any:
        return _TooLargeError()
