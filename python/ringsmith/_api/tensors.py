"""The arrays that a traced HE program computes with."""

# ruff: noqa: ANN401, SLF001 - An operand is anything that NumPy takes for an array. This module's
# functions share the members of its class.

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NoReturn, cast

import numpy as np
from scipy import sparse

from ringsmith._api import numpy_calls, scipy_matrices, tensor_calls
from ringsmith._api.encrypted import Encrypted, Trace, ciphertext_value, mixed_contexts
from ringsmith._base.errors import CompileError, InputError
from ringsmith._base.locations import Location
from ringsmith._circuits.tensors import arrays
from ringsmith._circuits.tensors.arrays import Array
from ringsmith._circuits.tensors.layouts import Layout
from ringsmith._circuits.tensors.packed import Packed, Packer
from ringsmith._he import slots
from ringsmith._he.packing import Packing, Shape
from ringsmith._he.recording import Function, Value
from ringsmith._he.slots import Slots
from ringsmith._he.types import Context

Axes = int | Sequence[int] | None


def _of_each(name: str) -> Callable[..., Tensor]:
    """A method of `Encrypted` that treats all slots alike."""

    def method(self: Tensor, *arguments: Any, **keywords: Any) -> Tensor:
        return _slot_by_slot(lambda x: getattr(x, name)(*arguments, **keywords), self)

    return method


def _of_difference(name: str) -> Callable[[Tensor, Any], Tensor]:
    return lambda self, other: _of_each(name)(self - other, 0)


def _as_function(function: Callable[..., Any]) -> Callable[..., Tensor]:
    return lambda self, *arguments, **keywords: cast(
        "Tensor", function(self, *arguments, **keywords)
    )


class Tensor:
    """An encrypted array, or a plaintext one, inside a function that is being compiled.

    It has NumPy's operators and broadcasting. docs/reference/tensors.md lists them.
    """

    def __init__(self, trace: Trace, array: Array) -> None:
        self._trace, self._own = trace, array

    @property
    def shape(self) -> Shape:
        return self._own.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def T(self) -> Tensor:  # noqa: N802
        return self.transpose()

    def reshape(self, *shape: Any, order: Any = "C") -> Tensor:
        tensor_calls.refuse_order_of_memory(order)
        return self._moved(lambda indices: indices.reshape(*shape, order=order))

    def transpose(self, *axes: Any) -> Tensor:
        return self._moved(lambda indices: indices.transpose(*axes))

    def __getitem__(self, key: Any) -> Tensor:
        return self._moved(lambda indices: indices[key])

    def __setitem__(self, _key: object, _value: object) -> NoReturn:
        raise CompileError(
            "a tensor's elements cannot be assigned to; make a new one by np.concatenate, or "
            "blend two by a mask, as in m * a + (1 - m) * b"
        )

    def __len__(self) -> int:
        return len(self._array.indices)

    def __iter__(self) -> Iterator[Tensor]:
        return (self[i] for i in range(len(self)))

    def sum(self, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        axes = tensor_calls.axes_of(self.shape, axis)
        total = self._new(self._array.summed(axes))
        return total if keepdims else total.squeeze(axes)

    ravel = flatten = _as_function(np.ravel)
    copy, dot = _as_function(np.copy), _as_function(np.dot)
    squeeze, swapaxes = _as_function(np.squeeze), _as_function(np.swapaxes)
    mean, var, std = _as_function(np.mean), _as_function(np.var), _as_function(np.std)
    max, min, clip = _as_function(np.max), _as_function(np.min), _as_function(np.clip)
    within, polynomial = _of_each("within"), _of_each("polynomial")
    approximate, lowest_level = _of_each("approximate"), _of_each("lowest_level")
    bootstrap = _of_each("bootstrap")
    __abs__, __pow__ = _of_each("__abs__"), _of_each("__pow__")
    __gt__, __ge__ = _of_difference("__gt__"), _of_difference("__ge__")
    __lt__, __le__ = _of_difference("__lt__"), _of_difference("__le__")

    def conjugate(self) -> Tensor:
        is_real = self._trace.recorder.context.plain_modulus
        return self if is_real else _slot_by_slot(Encrypted.conjugate, self)

    def __add__(self, other: Any) -> Tensor:
        return self._new(self._array.plus(self._operand(other)))

    def __mul__(self, other: Any) -> Tensor:
        x, y = self._array, self._operand(other)
        return self._new(arrays.product(x, y) if isinstance(y, Array) else x.scaled(y))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Tensor:
        return self * -1

    def __pos__(self) -> Tensor:
        return self

    def __sub__(self, other: Any) -> Tensor:
        if not isinstance(other, Tensor):
            return self.__add__(-self._numbers(other))
        # A sum that is broadcast gets its own ciphertexts, which later uses of `other` then share.
        return self + -other._new(
            other._array.broadcast(np.broadcast_shapes(self.shape, other.shape))
        )

    def __rsub__(self, other: Any) -> Tensor:
        return (-self).__add__(other)

    def __truediv__(self, other: Any) -> Tensor:
        if self._trace.recorder.context.plain_modulus:
            raise CompileError("only CKKS divides; multiply by an inverse modulo the plain modulus")
        if not isinstance(other, Tensor) and not (other := self._numbers(other)).all():
            raise CompileError("cannot divide by zero")
        return self.__mul__(1 / other)

    def __rtruediv__(self, other: Any) -> Tensor:
        return _slot_by_slot(lambda x: 1 / x, self).__mul__(other)

    def __matmul__(self, other: Any) -> Tensor:
        right = self._factor(other)
        _require_inner_axes(self.shape, right.shape)
        x = self if self.ndim > 1 else self[np.newaxis]
        y = right if right.ndim > 1 else right.reshape(-1, 1)
        found = self._new(x._array.matrix_product(x._operand(y) if isinstance(y, Tensor) else y))
        return found.squeeze((-2,) * (self.ndim == 1) + (-1,) * (right.ndim == 1))

    def __rmatmul__(self, other: Any) -> Tensor:
        left = self._factor(other)
        _require_inner_axes(left.shape, self.shape)
        found = _swapped(self) @ _swapped(left)
        return cast("Tensor", _swapped(found) if min(self.ndim, left.ndim) > 1 else found)

    def __bool__(self) -> NoReturn:
        raise CompileError(
            "the program cannot see what a tensor holds, so one cannot be compared for equality or "
            "decide an `if`; blend both sides, as in m * a + (1 - m) * b for m = x > y"
        )

    def __eq__(self, other: object) -> NoReturn:
        self.__bool__()

    __ne__ = __eq__

    def __hash__(self) -> int:
        return id(self)

    def __array__(self, *_arguments: object, **_keywords: object) -> Slots:
        if scipy_matrices.is_asking_for_array():
            return np.empty((), object)
        raise CompileError(tensor_calls.UNSEEN)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        if method != "__call__" or keywords or ufunc.nout > 1 or len(inputs) > 2:
            raise CompileError(tensor_calls.UNSEEN)
        if len(inputs) == 1:
            return numpy_calls.ufunc_of_one(ufunc, self, applied)
        return numpy_calls.ufunc_of_two(ufunc, inputs[0], inputs[1], Tensor, applied)

    def __array_function__(
        self,
        function: Callable[..., Any],
        _kinds: object,
        inputs: Sequence[Any],
        keywords: Mapping[str, Any],
    ) -> Any:
        first, *rest = inputs or [None]
        if function in tensor_calls.JOINS:
            parts = [self._as_tensor(x)._array for x in first]
            return self._new(arrays.joined(parts, lambda x: function(x, *rest, **keywords)))
        if function in tensor_calls.MOVES and first is self:
            if function is not np.copy:
                tensor_calls.refuse_order_of_memory(*rest, *keywords.values())
            return self._moved(lambda indices: function(indices, *rest, **keywords))
        name = function.__name__
        if function not in _FORMULAS:
            raise CompileError(f"there is no {name} of a tensor: {tensor_calls.UNSEEN}")
        return tensor_calls.by_formula(name, _FORMULAS[function], *inputs, **keywords)

    def __repr__(self) -> str:
        return f"<Tensor of shape {self.shape}>"

    @property
    def _array(self) -> Array:
        """The array to record an operation on, which then belongs to the line that is running."""
        if self._trace.finished:
            raise CompileError("cannot use a tensor kept from another compilation")
        self._trace.recorder.at = self._trace.locate()
        return self._own

    def _new(self, array: Array) -> Tensor:
        return Tensor(self._trace, array)

    def _moved(self, move: Callable[[Any], Any]) -> Tensor:
        return self._new(self._array.taken(move(self._array.indices)))

    def _operand(self, other: Any) -> Array | Slots:
        if not isinstance(other, Tensor):
            return self._numbers(other)
        array = other._array
        if other._trace is not self._trace:
            raise mixed_contexts(self._trace.recorder.context, other._trace.recorder.context)
        return array

    def _as_tensor(self, other: Any) -> Tensor:
        found = self._operand(other)
        if isinstance(found, Array):
            return self._new(found)
        return self._new(self._array.taken(np.full(found.shape, -1)).plus(found))

    def _factor(self, other: Any) -> Any:
        if not scipy_matrices.is_sparse(other):
            return other if isinstance(other, Tensor) else self._numbers(other)
        # A transpose is in columns, and changing that would take longer than the product.
        kind = sparse.csc_array if other.format == "csc" else sparse.csr_array
        matrix = kind(other)
        return kind((self._numbers(matrix.data), matrix.indices, matrix.indptr), matrix.shape)

    def _numbers(self, other: Any) -> Slots:
        if isinstance(other, Encrypted):
            raise CompileError(
                "a tensor cannot meet a plain ciphertext; give that argument the type tensor(shape)"
            )
        try:
            return slots.numbers(self._trace.recorder.context, other)
        except InputError as error:
            raise CompileError(str(error)) from None


def argument(trace: Trace, packing: Packing, values: list[Value]) -> Tensor:
    packed = Packed(Layout.of(packing), values)
    return Tensor(trace, Array.of(Packer(trace.recorder), packed, packing.shape))


def context_of(x: Tensor) -> Context:
    return x._trace.recorder.context


def locate(x: Tensor, location: Location) -> None:
    """From now on the program's operations belong to this place, and not to a line of Python."""
    x._trace.locate = lambda: location


def result(item: object, trace: Trace) -> tuple[Packing, list[Value]] | None:
    """The packing and the ciphertexts of a tensor of this trace, and None for anything else."""
    if not isinstance(item, Tensor) or item._trace is not trace:
        return None
    packer = item._own.packer
    (found,) = packer.together([item._own.affine], is_result=True)
    return cast("Packing", found.layout.packing), packer.aligned(found)


def taken_apart(x: Tensor) -> tuple[list[Value], Callable[[list[Value]], Tensor]]:
    """Its ciphertexts, with any linear steps done, and a way to put others in their places."""
    array = x._array
    (packed,) = arrays.packed([array])
    return packed.values, lambda values: x._new(
        Array.of(array.packer, replace(packed, values=values), x.shape)
    )


def applied(function: Function, x: Tensor, *others: Tensor) -> Tensor:
    if x._trace.recorder.context.plain_modulus:
        raise CompileError(
            f"only CKKS approximates {function.name}; in BFV and BGV, use .polynomial()"
        )
    return _on_slots(lambda *v: v[0].recorder.record("function", v, function), x, *others)


def _slot_by_slot(function: Callable[[Encrypted], Encrypted], x: Tensor) -> Tensor:
    def record(value: Value) -> Value:
        trace = Trace(value.recorder, x._trace.locate)
        return cast("Value", ciphertext_value(function(Encrypted(trace, value)), trace))

    return _on_slots(record, x)


def _on_slots(record: Callable[..., Value], x: Tensor, *others: Tensor) -> Tensor:
    operands = [cast("Array", x._operand(each)) for each in (x, *others)]
    return x._new(arrays.slot_by_slot(functools.partial(x._array.packer.apply, record), *operands))


def _clipped(x: Any, min: Any = None, max: Any = None) -> Any:  # noqa: A002 - NumPy's names
    return numpy_calls.array_function(np.clip, 0, applied, x, min, max)


def _variance(x: Tensor, axis: Axes = None, *, ddof: int = 0, keepdims: bool = False) -> Tensor:
    centred = x - x.mean(axis, keepdims=True)
    total = x._new(arrays.squared_size(centred._array)).sum(axis, keepdims=keepdims)
    return total / (x.size // total.size - ddof)


def _deviation(x: Tensor, axis: Axes = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    return np.sqrt(_variance(x, axis, ddof=ddof, keepdims=keepdims))


_FORMULAS: dict[Callable[..., Any], Callable[..., Any]] = {
    **tensor_calls.FORMULAS,
    np.clip: _clipped,
    np.var: _variance,
    np.std: _deviation,
}


def _swapped(x: Any) -> Any:
    """Each matrix transposed. SciPy's have two axes, and no `swapaxes`."""
    return x.T if x.ndim <= 2 else x.swapaxes(-1, -2)


def _require_inner_axes(left: Shape, right: Shape) -> None:
    if not left or not right or left[-1] != right[-min(2, len(right))]:
        raise CompileError(f"@ cannot multiply arrays of the shapes {left} and {right}")
