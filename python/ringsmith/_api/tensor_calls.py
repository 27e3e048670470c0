"""What NumPy's functions do to a traced tensor."""

# ruff: noqa: ANN401 - These take a tensor, whose class is defined in terms of this module.

import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ringsmith._base.errors import CompileError
from ringsmith._he.packing import Shape

UNSEEN = (
    "NumPy cannot see what a tensor holds; use its operators and methods, or those of NumPy's "
    "functions that docs/reference/tensors.md lists, and make one of several tensors by np.stack"
)


def by_formula(name: str, formula: Callable[..., Any], *inputs: Any, **keywords: Any) -> Any:
    """Say in NumPy's terms which of its options the formula lacks."""
    signature = inspect.signature(formula)
    try:
        signature.bind(*inputs, **keywords)
    except TypeError as error:
        options = ", ".join(list(signature.parameters)[1:]) or "nothing more"
        raise CompileError(f"{name} of a tensor takes {options}: {error}") from None
    return formula(*inputs, **keywords)


def refuse_order_of_memory(*given: Any) -> None:
    if any(isinstance(each, str) and each.upper() in {"A", "K"} for each in given):
        raise CompileError("a tensor does not lie in memory, so its order is 'C' or 'F'")


def axes_of(shape: Shape, axis: int | Sequence[int] | None) -> tuple[int, ...]:
    """NumPy checks them, and says what is wrong."""
    kept = np.zeros((2,) * len(shape)).sum(axis, keepdims=True).shape
    return tuple(i for i, extent in enumerate(kept) if extent == 1)


def _pad(x: Any, pad_width: Any, mode: Any = "constant", constant_values: Any = 0) -> Any:
    if mode in {"edge", "reflect", "symmetric", "wrap"}:
        return x.ravel()[np.pad(np.arange(x.size).reshape(x.shape), pad_width, mode)]
    if mode != "constant":
        raise CompileError(f"a tensor is padded with constants or with its elements, not by {mode}")
    places = np.pad(np.arange(x.size).reshape(x.shape), pad_width, constant_values=x.size)
    border = np.pad(
        np.zeros(x.shape, np.asarray(constant_values).dtype),
        pad_width,
        constant_values=constant_values,
    )
    return np.concatenate([x.ravel(), [0]])[places] + border


def _split(x: Any, sections: Any, axis: int = 0) -> list[Any]:
    return [np.take(x, part, axis) for part in np.split(np.arange(x.shape[axis]), sections)]


def _difference(x: Any, n: int = 1, axis: int = -1) -> Any:
    y = np.moveaxis(x, axis, -1)
    for _ in range(n):
        y = y[..., 1:] - y[..., :-1]
    return np.moveaxis(y, -1, axis)


def _count(x: Any, axis: Any) -> int:
    return math.prod(x.shape[i] for i in axes_of(x.shape, axis))


def _mean(x: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return x.sum(axis, keepdims=keepdims) / _count(x, axis)


def _maximum(x: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    """By halves, which overlap if the count is odd."""
    axes = axes_of(x.shape, axis)
    kept = [i for i in range(x.ndim) if i not in axes]
    y = x.transpose([*kept, *axes]).reshape(*(x.shape[i] for i in kept), -1)
    while (count := y.shape[-1]) > 1:
        y = np.maximum(y[..., : (count + 1) // 2], y[..., count // 2 :])
    return np.expand_dims(y[..., 0], axes) if keepdims else y[..., 0]


def _minimum(x: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return -_maximum(-x, axis, keepdims=keepdims)


def _dot(a: Any, b: Any) -> Any:
    if not all(1 <= np.ndim(x) <= 2 for x in (a, b)):
        raise CompileError("np.dot takes vectors and matrices here; use * or @")
    return a @ b


# Each takes the numbers of the elements in place of the tensor.
MOVES = frozenset(
    {
        *(np.broadcast_to, np.copy, np.diagonal, np.expand_dims, np.flip, np.moveaxis, np.ravel),
        *(np.repeat, np.reshape, np.roll, np.squeeze, np.swapaxes, np.take, np.tile, np.transpose),
    }
)
JOINS = (np.concatenate, np.stack, np.hstack, np.vstack)
FORMULAS: dict[Callable[..., Any], Callable[..., Any]] = {
    np.shape: lambda x: x.shape,
    np.ndim: lambda x: x.ndim,
    np.size: lambda x: x.size,
    np.pad: _pad,
    np.split: _split,
    np.diff: _difference,
    np.trace: lambda *given, **keywords: np.diagonal(*given, **keywords).sum(-1),
    np.outer: lambda a, b: np.ravel(a)[:, np.newaxis] * np.ravel(b),
    np.sum: lambda x, axis=None, *, keepdims=False: x.sum(axis, keepdims=keepdims),
    np.mean: _mean,
    np.max: _maximum,
    np.min: _minimum,
    np.dot: _dot,
}
