"""An activation as a polynomial, on tensors and in the clear.

Its operand is first scaled to [-1, 1], and that merges into the linear step before it.
"""

# ruff: noqa: ANN401 - An operand is an array or a tensor.

import functools
import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev

from ringsmith._api import tensors
from ringsmith._api.networks.operators import OPERATORS, Node
from ringsmith._api.networks.samples import Samples
from ringsmith._api.subroutines import subroutine
from ringsmith._api.tensors import Tensor
from ringsmith._circuits import approximation, functions, series
from ringsmith._he.recording import Function
from ringsmith._he.slots import Slots

_SIGN_LEVELS = 12  # of a product by a sign
SHORT_RELU_LEVELS = 7
_GRID = np.linspace(-1, 1, 2**14 + 1)


class Activation(ABC):
    levels: int  # that it takes after the scaling, at the least

    def __init__(self, node: Node, centre: float, radius: float | Slots) -> None:
        self._node, self._centre, self._radius = node, centre, radius

    def scaled(self, x: Tensor) -> Tensor:
        scaled: Tensor = ((x - self._centre) / self._radius).within(-1, 1)
        return scaled

    def unscaled(self, t: Any) -> Any:
        return t * self._radius + self._centre

    @abstractmethod
    def of_scaled(self, t: Tensor) -> Tensor:
        """The node's result."""

    @abstractmethod
    def in_the_clear(self, x: Slots, random: np.random.Generator) -> Slots:
        """The node's result, with the approximation's error."""

    def _exactly(self, x: Any) -> Any:
        return OPERATORS[self._node.operator].compute(self._node, x)


def of(node: Node, samples: Samples, *, has_short_relus: bool) -> Activation:
    name = node.inputs[0]
    low, high = samples.interval(name)
    centre, radius = (low + high) / 2, (high - low) / 2 or 1
    if node.operator == "MaxPool":
        return _MaxPool(node, centre, radius)
    if node.operator != "Relu":
        return _Smooth(node, centre, radius)
    if has_short_relus:
        return _ShortRelu(node, 0, samples.sizes(name))
    return _Relu(node, 0, max(-low, high) or 1)


class _Series(Activation):
    """One polynomial, whose errors lie all over the interval, so that samples show them."""

    @property
    @abstractmethod
    def _series(self) -> Chebyshev: ...

    @functools.cached_property
    def _table(self) -> Slots:
        return np.asarray(self._series(_GRID))

    def _looked_up(self, x: Slots) -> Slots:
        return np.asarray(np.interp((x - self._centre) / self._radius, _GRID, self._table))


class _Smooth(_Series):
    levels = 3

    def of_scaled(self, t: Tensor) -> Tensor:
        return tensors.applied(_function(self._node.operator, self._on_unit, self._series), t)

    def in_the_clear(self, x: Slots, _random: np.random.Generator) -> Slots:
        return self._looked_up(x)

    @functools.cached_property
    def _series(self) -> Chebyshev:
        return approximation.to_error(self._on_unit, self._node.operator, (-1, 1), None)

    def _on_unit(self, t: Slots) -> Slots:
        return np.asarray(self._exactly(self.unscaled(t)))


def _relu_series(degree: int) -> Chebyshev:
    """The start of the Chebyshev series of (t + |t|) / 2. Its errors have a mean of zero."""
    terms, k = np.zeros(degree + 1), np.arange(1, degree // 2 + 1)
    terms[:2], terms[2::2] = (1 / np.pi, 1 / 2), 2 / np.pi * (-1.0) ** k / (1 - 4 * k**2)
    return Chebyshev(terms)


def _function(name: str, exactly: approximation.Real, polynomial: Chebyshev) -> Function:
    return Function(
        name, lambda t: exactly(t.real), lambda t, known: series.evaluate(t, polynomial, known)
    )


class _ShortRelu(_Series):
    """Each channel has its own radius, which makes up for some of the lower degree."""

    levels = SHORT_RELU_LEVELS
    _series = _relu_series(2**SHORT_RELU_LEVELS - 2)

    def of_scaled(self, t: Tensor) -> Tensor:
        @subroutine
        def relu(t: Tensor) -> Tensor:
            return tensors.applied(_function("Relu", self._exactly, self._series), t)

        return relu(t) * self._radius

    def in_the_clear(self, x: Slots, _random: np.random.Generator) -> Slots:
        return self._looked_up(x) * self._radius


class _Relu(Activation):
    """Its errors lie in a gap that samples may miss, so each element gets the worst."""

    levels = _SIGN_LEVELS

    def of_scaled(self, t: Tensor) -> Tensor:
        result: Tensor = self.unscaled(self._exactly(t))
        return result

    def in_the_clear(self, x: Slots, random: np.random.Generator) -> Slots:
        y = self._exactly(x)
        return np.asarray(y + self._worst * random.choice([-1, 1], y.shape))

    @property
    def _worst(self) -> Any:
        return functions.corner_error() / 2 * self._radius


class _MaxPool(_Relu):
    """A maximum is of a difference, so its operand lies in [-1/2, 1/2]."""

    def __init__(self, node: Node, centre: float, radius: float) -> None:
        super().__init__(node, centre, 2 * radius)
        self._rounds = (math.prod(node.get("kernel_shape")) - 1).bit_length()
        self.levels = _SIGN_LEVELS * self._rounds

    def scaled(self, x: Tensor) -> Tensor:
        scaled: Tensor = ((x - self._centre) / self._radius).within(-0.5, 0.5)
        return scaled

    @property
    def _worst(self) -> Any:
        return super()._worst * self._rounds
