"""Makes a function of tensors out of a model, and proposes its context."""

# ruff: noqa: ANN401 - An operand is an array or a tensor.

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from ringsmith._api import fitting, tensors, tracing
from ringsmith._api.contexts import CKKS
from ringsmith._api.networks import activations, approximating
from ringsmith._api.networks.model import Model, computed
from ringsmith._api.networks.operators import Node
from ringsmith._api.networks.samples import Samples
from ringsmith._api.proposal import Request
from ringsmith._base import progress
from ringsmith._base.files import PathName
from ringsmith._base.locations import Location
from ringsmith._he.boundary import Boundary
from ringsmith._he.packing import bits_of
from ringsmith._he.passes.findings import DepthError
from ringsmith._he.recording import Recording
from ringsmith._he.slots import TooFewSlotsError
from ringsmith._he.types import Context, Type, chain_of

# A network gets bootstraps if it needs a larger N than this, as one with this many levels does.
_LARGEST_DEGREE, _TOO_MANY_LEVELS = 1 << 16, 44
_SCALE, _PRECISE_LEVELS = 2.0**40, 13  # A precise ReLU and a linear step fit between bootstraps.
# A short ReLU's error hides the noise of a scale at which a level is one 32-bit word. Two of them
# fit between bootstraps, each with a linear step after it, and the first has one before it too.
_SHORT_BITS, _SHORT_LEVELS = 30, 2 * (activations.SHORT_RELU_LEVELS + 1) + 1
_PRODUCTS = ("Gemm", "MatMul", "Mul")


class Network:
    """Called with a tensor for each input, it records the model."""

    def __init__(self, path: PathName, samples: object, margin: object, error: Any = None) -> None:
        fitting.check_error(error)
        self.__name__ = Path(path).stem
        self._model = Model(path)
        self._samples = Samples(self._model, samples, margin)
        self._approximations = approximating.chosen(self._model, self._samples, error)

    def types(self, context: Context) -> list[Type]:
        interval, inputs = self._samples.interval, self._model.inputs.items()
        return [context.tensor(shape, interval=interval(name)) for name, shape in inputs]

    def proposed_context(self) -> Context:
        """N holds each value in one ciphertext, if any N up to 2^16 does."""
        slots = min(1 << bits_of(self._samples.most_positions), _LARGEST_DEGREE // 2)
        is_short = self._approximations.has_short_relus
        scale, prime_bits = (2.0**_SHORT_BITS, _SHORT_BITS) if is_short else (_SCALE, None)
        if self._approximations.least_levels < _TOO_MANY_LEVELS:
            with contextlib.suppress(_TooLargeError):
                return fitting.fitted(CKKS, _Request(self, slots, (), ()), scale, None, prime_bits)
        levels = _SHORT_LEVELS if is_short else _PRECISE_LEVELS
        return CKKS.bootstrappable(_LARGEST_DEGREE, levels, scale, slots)

    def recording(self, context: Context) -> Recording:
        """With bootstraps the results keep no level, so that the last layers have few limbs."""
        found = tracing.record(self, self.__name__, self.types(context))
        if self._bootstrapped(context):
            found = replace(found, results=[x.then("lowest_level") for x in found.results])
        groups = cast("Boundary", found.boundary).grouped(found.results)
        errors = zip(self._approximations.errors, groups, strict=True)
        return replace(found, known_errors=[error for error, (_, own) in errors for _ in own])

    def __call__(self, *inputs: Any) -> Any:
        shown = progress.counted(self._model.nodes, "nodes")
        bootstrapped = self._bootstrapped(tensors.context_of(inputs[0]))

        def step(node: Node, values: dict[str, Any]) -> Any:
            tensors.locate(inputs[0], Location(self._model.path, next(shown).number, 1))
            if activation := self._approximations.activations.get(node):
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

    def _bootstrapped(self, context: Context) -> set[Node]:
        chain = chain_of(context)
        levels = chain.fresh - chain.floor
        return self._approximations.bootstrapped(levels) if chain.can_bootstrap else set()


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
