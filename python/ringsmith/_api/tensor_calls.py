"""What NumPy's functions do to a traced tensor."""

# ruff: noqa: ANN401 - These take a tensor, whose class is defined in terms of this module.

import math
import numbers
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ringsmith._api import numpy_calls
from ringsmith._base.errors import CompileError
from ringsmith._he.packing import Positions, Shape

UNSEEN = (
    "NumPy cannot see what a tensor holds; use its operators and methods, or NumPy's functions "
    "that work element by element, move elements, join arrays, or reduce along axes"
)


def axes_of(shape: Shape, axis: int | Sequence[int] | None) -> tuple[int, ...]:
    """NumPy checks them, and says what is wrong."""
    kept = np.zeros((2,) * len(shape)).sum(axis, keepdims=True).shape
    return tuple(i for i, extent in enumerate(kept) if extent == 1)


def clip(apply: numpy_calls.Apply, x: Any, low: Any, high: Any) -> Any:
    if isinstance(low, numbers.Real) and isinstance(high, numbers.Real):
        return numpy_calls.array_function(np.clip, 0, apply, x, low, high)
    raised = x if low is None else np.maximum(x, low)
    return raised if high is None else np.minimum(raised, high)


def _pad(indices: Positions, pad_width: Any, mode: Any = "constant") -> Any:
    if mode not in {"constant", "edge", "reflect", "symmetric", "wrap"}:
        raise CompileError(f"a tensor is padded with zeros or with its own elements, not by {mode}")
    return np.pad(indices + 1, pad_width, mode) - 1


def _count(x: Any, axis: Any) -> int:
    return math.prod(x.shape[i] for i in axes_of(x.shape, axis))


def _mean(x: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return x.sum(axis, keepdims=keepdims) / _count(x, axis)


def _variance(x: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    centred = x - _mean(x, axis, keepdims=True)
    return (centred * centred).sum(axis, keepdims=keepdims) / (_count(x, axis) - ddof)


def _maximum(x: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    """By halves, which overlap if the count is odd."""
    axes = axes_of(x.shape, axis)
    kept = [i for i in range(x.ndim) if i not in axes]
    y = x.transpose([*kept, *axes]).reshape(*(x.shape[i] for i in kept), -1)
    while (count := y.shape[-1]) > 1:
        y = np.maximum(y[..., : (count + 1) // 2], y[..., count // 2 :])
    return np.expand_dims(y[..., 0], axes) if keepdims else y[..., 0]


def _dot(a: Any, b: Any) -> Any:
    if not all(1 <= np.ndim(x) <= 2 for x in (a, b)):
        raise CompileError("np.dot takes vectors and matrices here; use * or @")
    return a @ b


_MOVERS = (
    "broadcast_to diagonal expand_dims flip moveaxis ravel repeat reshape roll squeeze swapaxes "
    "take tile transpose"
)
# Each takes the numbers of the elements in place of the tensor.
MOVES: dict[Callable[..., Any], Callable[..., Any]] = {
    **{getattr(np, name): getattr(np, name) for name in _MOVERS.split()},
    np.pad: _pad,
}
JOINS = (np.concatenate, np.stack, np.hstack, np.vstack)
FORMULAS: dict[Callable[..., Any], Callable[..., Any]] = {
    np.shape: lambda x: x.shape,
    np.ndim: lambda x: x.ndim,
    np.sum: lambda x, *rest, **keywords: x.sum(*rest, **keywords),
    np.mean: _mean,
    np.var: _variance,
    np.std: lambda *given, **keywords: np.sqrt(_variance(*given, **keywords)),
    np.max: _maximum,
    np.min: lambda x, *rest, **keywords: -_maximum(-x, *rest, **keywords),
    np.dot: _dot,
}
