"""An activation as polynomials, on tensors and in the clear.

Its operand is first scaled to [-1, 1], and that merges into the linear step before it. A function
with a corner commutes with the scaling, so all its uses are the same polynomials.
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

SHORT_RELU_LEVELS = 7
_SIGN_LEVELS = 12  # of a product by a sign
_GRID = np.linspace(-1, 1, 2**14 + 1)  # on which a polynomial is tabulated


class Activation(ABC):
    levels: int  # that it takes after the scaling, at the least
    _bound = 1.0  # on its scaled operand

    def __init__(self, node: Node, centre: float, radius: float | Slots) -> None:
        self._node, self._centre, self._radius = node, centre, radius

    def scaled(self, x: Tensor) -> Tensor:
        t: Tensor = ((x - self._centre) / self._radius).within(-self._bound, self._bound)
        return t

    def unscaled(self, t: Any) -> Any:
        return t * self._radius + self._centre

    @abstractmethod
    def of_scaled(self, t: Tensor, *, shares_code: bool) -> Tensor:
        """The node's result."""

    @abstractmethod
    def in_the_clear(self, x: Slots, random: np.random.Generator) -> Slots:
        """The node's result, with the approximation's error."""

    def _exactly(self, x: Any) -> Any:
        return OPERATORS[self._node.operator].compute(self._node, x)


def of(node: Node, samples: Samples, *, has_short_relus: bool) -> Activation:
    low, high = samples.interval(node.inputs[0])
    centre, radius = (low + high) / 2, (high - low) / 2 or 1
    if node.operator == "MaxPool":
        return _MaxPool(node, centre, radius)
    if node.operator != "Relu":
        return _Smooth(node, centre, radius)
    if has_short_relus:
        return _ShortRelu(node, 0, samples.sizes(node.inputs[0]))
    return _Cornered(node, 0, max(-low, high) or 1)


class _Smooth(Activation):
    levels = 3

    def of_scaled(self, t: Tensor, *, shares_code: bool) -> Tensor:  # noqa: ARG002
        return self._polynomial.of(t)

    def in_the_clear(self, x: Slots, _random: np.random.Generator) -> Slots:
        return self._polynomial.looked_up((x - self._centre) / self._radius)

    @functools.cached_property
    def _polynomial(self) -> "_Polynomial":
        def exactly(t: Slots) -> Slots:
            return np.asarray(self._exactly(self.unscaled(t)))

        name = self._node.operator
        return _Polynomial(name, exactly, approximation.to_error(exactly, name, (-1, 1), None))


class _Cornered(Activation):
    """Its errors lie in a gap that samples may miss, so in the clear each element has the worst."""

    levels, _rounds = _SIGN_LEVELS, 1

    def of_scaled(self, t: Tensor, *, shares_code: bool) -> Tensor:
        def activation(t: Tensor) -> Tensor:
            return self._on_unit(t)

        y: Tensor = self.unscaled((subroutine(activation) if shares_code else activation)(t))
        return y

    def in_the_clear(self, x: Slots, random: np.random.Generator) -> Slots:
        y, worst = self._exactly(x), self._rounds * functions.corner_error() / 2 * self._radius
        return np.asarray(y + worst * random.choice([-1, 1], y.shape))

    def _on_unit(self, t: Tensor) -> Tensor:
        y: Tensor = self._exactly(t)
        return y


class _MaxPool(_Cornered):
    _bound = 0.5  # A maximum is of a difference.

    def __init__(self, node: Node, centre: float, radius: float) -> None:
        super().__init__(node, centre, radius / self._bound)
        self._rounds = (math.prod(node.get("kernel_shape")) - 1).bit_length()
        self.levels = _SIGN_LEVELS * self._rounds


class _ShortRelu(_Cornered):
    """Each channel has its own radius, which makes up for some of the lower degree."""

    levels = SHORT_RELU_LEVELS

    def in_the_clear(self, x: Slots, _random: np.random.Generator) -> Slots:
        return _short_relu().looked_up(x / self._radius) * self._radius

    def _on_unit(self, t: Tensor) -> Tensor:
        return _short_relu().of(t)


class _Polynomial:
    """Stands for a function on [-1, 1]. Its errors lie all over, so samples show them."""

    def __init__(self, name: str, exactly: approximation.Real, terms: Chebyshev) -> None:
        self._terms, self._table = terms, terms(_GRID)
        self._function = Function(
            name, lambda t: exactly(t.real), lambda t, known: series.evaluate(t, terms, known)
        )

    def of(self, t: Tensor) -> Tensor:
        return tensors.applied(self._function, t)

    def looked_up(self, t: Slots) -> Slots:
        values, is_outside = np.asarray(np.interp(t, _GRID, self._table)), np.abs(t) > 1
        if is_outside.any():
            with np.errstate(all="ignore"):
                values[is_outside] = self._terms(t[is_outside])
        return values


@functools.cache
def _short_relu() -> _Polynomial:
    """The start of the Chebyshev series of (t + |t|) / 2, whose errors have a mean of zero."""
    terms, k = np.zeros(2**SHORT_RELU_LEVELS - 1), np.arange(1, 2 ** (SHORT_RELU_LEVELS - 1))
    terms[:2], terms[2::2] = (1 / np.pi, 1 / 2), 2 / np.pi * (-1.0) ** k / (1 - 4 * k**2)
    return _Polynomial("Relu", lambda t: np.maximum(t, 0), Chebyshev(terms))
