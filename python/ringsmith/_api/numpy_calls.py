"""What NumPy's functions do to a traced ciphertext, in terms of its own operators."""

import numbers
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ringsmith._base.errors import CompileError
from ringsmith._circuits import functions
from ringsmith._he.recording import Function

Traced = Any  # an rs.Encrypted, or for one of two operands a constant
# Records a function of ciphertexts.
Apply = Callable[..., Traced]

UNSEEN = (
    "NumPy cannot see what a ciphertext holds; use its operators and methods, or NumPy's functions "
    "that work slot by slot, sum, mean and clip; a tensor(shape) has axes and more functions"
)
# The method for a ciphertext on the left, and that for one on the right.
_OPERATORS = {
    np.add: ("__add__", "__radd__"),
    np.subtract: ("__sub__", "__rsub__"),
    np.multiply: ("__mul__", "__rmul__"),
    np.divide: ("__truediv__", "__rtruediv__"),
    np.matmul: ("__matmul__", "__rmatmul__"),
    np.greater: ("__gt__", "__lt__"),
    np.greater_equal: ("__ge__", "__le__"),
    np.less: ("__lt__", "__gt__"),
    np.less_equal: ("__le__", "__ge__"),
    np.equal: ("__eq__", "__eq__"),
    np.not_equal: ("__ne__", "__ne__"),
}
_UNARY: dict[np.ufunc, Callable[[Traced], Traced]] = {
    np.negative: operator.neg,
    np.positive: operator.pos,
    np.square: lambda x: x * x,
    np.conjugate: lambda x: x.conjugate(),
    np.reciprocal: lambda x: 1 / x,
    np.absolute: abs,
    np.fabs: abs,
}
_NOT_SMOOTH: dict[np.ufunc, Function] = {np.sqrt: functions.ROOT, np.sign: functions.SIGN}


def ufunc_of_one(ufunc: np.ufunc, x: Traced, apply: Apply) -> Traced:
    if ufunc in _UNARY:
        return _UNARY[ufunc](x)
    if "d->d" not in ufunc.types:
        raise CompileError(f"there is no {ufunc.__name__} of a ciphertext")
    return apply(_NOT_SMOOTH.get(ufunc) or functions.of_ufunc(ufunc), x)


def ufunc_of_two(ufunc: np.ufunc, a: Traced, b: Traced, kind: type, apply: Apply) -> Traced:
    """`kind` is the class of ciphertexts, of which at least one operand is."""
    x, other = sorted((a, b), key=lambda operand: not isinstance(operand, kind))
    if ufunc in _OPERATORS:
        return getattr(x, _OPERATORS[ufunc][x is not a])(other)
    if ufunc is np.power and x is a:
        return a**b
    if ufunc is np.maximum and isinstance(other, kind):
        return apply(functions.MAXIMUM, a, b)
    if ufunc is np.minimum and isinstance(other, kind):
        return -apply(functions.MAXIMUM, -a, -b)
    if ufunc is np.maximum:
        return apply(functions.POSITIVE_PART, x - other) + other
    if ufunc is np.minimum:
        return -apply(functions.POSITIVE_PART, -x + other) + other
    raise CompileError(f"there is no {ufunc.__name__} of a ciphertext")


def array_function(
    function: Callable[..., Any], slots: int, apply: Apply, *arguments: Traced
) -> Traced:
    """One of NumPy's other functions, with no keywords."""
    if function is np.sum and len(arguments) == 1:
        return arguments[0].sum()
    if function is np.mean and len(arguments) == 1:
        return arguments[0].sum() / slots
    if function is np.clip and len(arguments) == 3:
        x, low, high = arguments
        if isinstance(low, numbers.Real) and isinstance(high, numbers.Real) and low <= high:
            return apply(functions.clip(float(low), float(high)), x)
        raised = x if low is None else np.maximum(x, low)
        return raised if high is None else np.minimum(raised, high)
    raise CompileError(UNSEEN)
