"""Chooses the polynomials for a model's activations, and finds their levels and their errors."""

# ruff: noqa: ANN401 - An operand is an array or a tensor.

import functools
import math
from typing import Any

import numpy as np

from ringsmith._api.networks import activations
from ringsmith._api.networks.model import Model, computed
from ringsmith._api.networks.operators import OPERATORS, Node
from ringsmith._api.networks.samples import Samples
from ringsmith._base.errors import CompileError

# From this depth on, ReLUs are short if that changes no output by more than this share of its size.
_DEEP, _TOLERATED = 30, 0.05
_RUNAWAY = 1000  # An error of this many times an output's size is no mere loss of digits.
_BEYOND_THE_SAMPLES = 2  # An input's error may be this many times the largest of the samples'.


class Approximations:
    def __init__(self, model: Model, samples: Samples, *, has_short_relus: bool) -> None:
        self._model, self._samples, self.has_short_relus = model, samples, has_short_relus
        self.activations = {
            node: activations.of(node, samples, has_short_relus=has_short_relus)
            for node in model.nodes
            if OPERATORS[node.operator].is_activation
        }

    @functools.cached_property
    def errors(self) -> list[float]:
        """The most by which they are expected to change each output."""
        random = np.random.default_rng(0)  # so that a model always gets one estimate

        def step(node: Node, values: dict[str, Any]) -> Any:
            if activation := self.activations.get(node):
                return activation.in_the_clear(values[node.inputs[0]], random)
            return computed(node, values)

        return [_BEYOND_THE_SAMPLES * each for each in self._samples.deviations(step)]

    @property
    def least_levels(self) -> int:
        return max(self._spent(math.inf)[0].values(), default=0)

    def bootstrapped(self, levels: int) -> set[Node]:
        """The ReLUs that follow a bootstrap, if that gives so many levels.

        They are those that would leave no level for the next linear step. Convolutions then run on
        the lowest levels, with a fraction of the limbs.
        """
        return self._spent(levels)[1]

    def _spent(self, levels: float) -> tuple[dict[str, int], set[Node]]:
        """The levels spent on each value since its last bootstrap, and those ReLUs."""
        spent: dict[str, int] = {}
        bootstrapped = set()
        for node in self._model.nodes:
            spent[node.output] = max(spent.get(name, 0) for name in node.inputs)
            if activation := self.activations.get(node):
                spent[node.output] += 1 + activation.levels
                if node.operator == "Relu" and spent[node.output] >= levels:
                    spent[node.output] = activation.levels
                    bootstrapped.add(node)
        return spent, bootstrapped


def chosen(model: Model, samples: Samples, error: float | None) -> Approximations:
    precise = Approximations(model, samples, has_short_relus=False)
    sizes = np.array([samples.sizes(name).max() for name in model.outputs])
    has_relus = any(node.operator == "Relu" for node in model.nodes)
    if has_relus and (error or precise.least_levels >= _DEEP):
        short = Approximations(model, samples, has_short_relus=True)
        if np.less_equal(short.errors, error or _TOLERATED * sizes).all():
            return short
    if not np.less_equal(precise.errors, _RUNAWAY * sizes).all():
        raise CompileError(
            f"{model.path}: the errors of its activations' polynomials grow until an output is "
            "lost; if they take a later value out of its interval, raise the margin"
        )
    if error and max(precise.errors) > error:
        raise CompileError(
            f"{model.path}: approximating its activations changes an output by up to "
            f"{max(precise.errors):.2g}; allow that error, or lower the margin"
        )
    return precise
