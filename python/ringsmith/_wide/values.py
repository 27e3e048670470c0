"""The integers that a traced function computes with."""

# ruff: noqa: SLF001 - This module's functions share the members of its classes.

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from types import EllipsisType
from typing import NoReturn, SupportsIndex

import numpy as np

from ringsmith._base.errors import CompileError
from ringsmith._poly.ring import MIN_DEGREE
from ringsmith._poly.values import Traced, integer
from ringsmith._wide import text, views
from ringsmith._wide.integers import MAX_BITS, Integers, of_width, range_of, width_of, with_axes
from ringsmith._wide.widths import Width

Key = SupportsIndex | slice | EllipsisType | None


class Int(Traced):
    """An integer, or an array of them, inside a function that is being compiled.

    The operators are those of Python's integers, and as exact. Arrays index and broadcast as
    NumPy's do. Along its last axis an array is also a polynomial, from the constant term up.
    """

    __array_ufunc__ = None
    _function: text.WideFunction
    _value: text.WideValue

    def __init__(self, function: text.WideFunction, value: text.WideValue) -> None:
        self._function = function
        self._value = value

    @property
    def type(self) -> Integers:
        """The axes, and a width that holds every value that the integers can have."""
        return self._value.type

    def __add__(self, other: Int | SupportsIndex) -> Int:
        x, y = self._beside(other)
        return x._record("add", x._width.plus(y._width), y)

    __radd__ = __add__

    def __sub__(self, other: Int | SupportsIndex) -> Int:
        x, y = self._beside(other)
        return x._record("sub", x._width.minus(y._width), y)

    def __rsub__(self, other: SupportsIndex) -> Int:
        return self._beside(other)[1] - self

    def __neg__(self) -> Int:
        return 0 - self

    def __mul__(self, other: Int | SupportsIndex) -> Int:
        """Integer by integer. `convolve` is the product of polynomials."""
        x, y = self._beside(other)
        return x._record("mul", x._width.times(y._width), y)

    __rmul__ = __mul__

    def __lshift__(self, amount: SupportsIndex) -> Int:
        k = _amount(amount)
        return self._record("shl", self._width.shifted(k), details=f" by {k}") if k else self

    def __rshift__(self, amount: SupportsIndex) -> Int:
        k = _amount(amount)
        return self._record("shr", self._width.shifted(-k), details=f" by {k}") if k else self

    def __and__(self, mask: SupportsIndex) -> Int:
        ones = integer(mask, "a mask must be a constant")
        if ones < 1 or ones & (ones + 1):
            raise CompileError("a mask must be 2^k - 1, for a k of at least 1")
        return self % (ones + 1)

    def __divmod__(self, divisor: SupportsIndex) -> tuple[Int, Int]:
        """By a positive constant, with Barrett's method and exactly one correction."""
        q = integer(divisor, "a divisor must be a constant")
        if q < 1:
            raise CompileError("a divisor must be positive")
        if q == 1:
            return self, self * 0
        k, remainders = (q - 1).bit_length(), Integers(below=q)
        if q == 1 << k:
            return self >> k, wrap(self, remainders)
        # Adding lift q makes x positive. The estimate is then its quotient, or one more.
        lift = -(range_of(self.type).start // q)
        n = (range_of(self.type).stop + lift * q).bit_length()
        x = wrap(self + lift * q, Integers(n)) if lift else self
        estimate = ((x >> k - 2) * ((4 << n) // q) >> max(n + 4 - k, 0)) + 1
        excess = wrap(x - estimate * q, Integers(k + 1, signed=True))
        sign = excess >> k
        return estimate + sign - lift, wrap(excess - sign * q, remainders)

    def __floordiv__(self, divisor: SupportsIndex) -> Int:
        return divmod(self, divisor)[0]

    def __mod__(self, divisor: SupportsIndex) -> Int:
        return divmod(self, divisor)[1]

    def __len__(self) -> int:
        return self._axes("have a length")[0]

    def __iter__(self) -> Iterator[Int]:
        return iter([self[i] for i in range(len(self))])

    def __getitem__(self, key: Key | tuple[Key, ...]) -> Int:
        return self._view(views.indexed(self.type.axes, key if isinstance(key, tuple) else (key,)))

    def sum(self, axis: int | None = None) -> Int:
        """Add up along an axis, or along all. Unlike Python's `sum`, this is not unrolled."""
        if axis is None:
            return self.sum(0).sum() if self.type.axes else self
        axes = list(self.type.axes)
        position = views.position(axis, len(axes))
        width = self._width.summed(axes.pop(position))
        return self._record("sum", width, details=f" axis {position}", axes=tuple(axes))

    @staticmethod
    def stack(parts: Iterable[Int], axis: int = 0) -> Int:
        """Join arrays of one shape along a new axis."""
        arrays = list(parts)
        if not arrays or not all(isinstance(part, Int) for part in arrays):
            raise CompileError("stack takes one or more arrays of integers")
        axes = list(arrays[0].type.axes)
        if any(list(part.type.axes) != axes for part in arrays):
            raise CompileError(f"cannot stack different shapes: {[part.type for part in arrays]}")
        position = views.position(axis, len(axes) + 1)
        axes.insert(position, len(arrays))
        width = Width.holding(x for part in arrays for x in _ends(range_of(part.type)))
        first, *rest = (part[(slice(None),) * position + (None,)] for part in arrays)
        return first._record("concat", width, *rest, details=f" axis {position}", axes=tuple(axes))

    def convolve(self, other: Int, *, negacyclic: bool = False) -> Int:
        """The product of polynomials; if `negacyclic`, that modulo X^N + 1 of two of length N."""
        if not isinstance(other, Int):
            raise CompileError(f"cannot convolve with a value of type {type(other).__name__}")
        *left, m = self._axes("be a polynomial")
        *right, n = other._axes("be a polynomial")
        if negacyclic:
            _check_negacyclic(m, n)
        leading = views.common(left, right)
        width = self._width.times(other._width).summed(min(m, n))
        return self._over((*leading, m))._record(
            "convolve negacyclic" if negacyclic else "convolve",
            Width(width.magnitude, width.signed or negacyclic),
            other._over((*leading, n)),
            axes=(*leading, n if negacyclic else m + n - 1),
        )

    def automorphism(self, g: SupportsIndex) -> Int:
        """x(X^g) modulo X^N + 1, for an odd g."""
        n = self._axes("be a polynomial")[-1]
        _check_negacyclic(n, n)
        element = integer(g, "a Galois element must be an integer")
        if element % 2 == 0:
            raise CompileError(f"a Galois element must be odd, not {element}")
        return self._record(
            "automorphism", self._width.negated(), details=f" by {element % (2 * n)}"
        )

    @property
    def _width(self) -> Width:
        return width_of(self.type)

    def _axes(self, purpose: str) -> tuple[int, ...]:
        if not self.type.axes:
            raise CompileError(f"one integer has no axis, so it cannot {purpose}")
        return self.type.axes

    def _beside(self, other: Int | SupportsIndex) -> tuple[Int, Int]:
        if not isinstance(other, Int):
            other = constant_beside(self, integer(other, "an operand must be an Int or an integer"))
        axes = views.common(self.type.axes, other.type.axes)
        return self._over(axes), other._over(axes)

    def _over(self, axes: tuple[int, ...]) -> Int:
        return self._view(views.broadcast(self.type.axes, axes))

    def _view(self, view: views.View) -> Int:
        if view == views.broadcast(self.type.axes, self.type.axes):
            return self
        result = with_axes(self.type, ()).array(*view.axes)
        return self._emit("view", [self], f" by {view.matrix} plus {view.offsets}", result)

    def _record(
        self,
        name: str,
        width: Width,
        *others: Int,
        details: str = "",
        axes: tuple[int, ...] | None = None,
    ) -> Int:
        result = of_width(width, self.type.axes if axes is None else axes)
        return self._emit(name, [self, *others], details, result)

    def _emit(self, name: str, operands: Sequence[Int], details: str, result: Integers) -> Int:
        function = self._function
        if function.finished or any(x._function is not function for x in operands):
            raise CompileError("cannot use an integer kept from another compilation")
        values = [operand._value for operand in operands]
        return Int(function, function.operation(name, values, details, result))

    def __bool__(self) -> NoReturn:
        raise CompileError(
            "an integer has no value while its function is compiled, so it cannot be compared or "
            "decide an `if` or a `while`; x >> x.type.bits is -1 if x is negative, and else 0"
        )

    def __eq__(self, other: object) -> NoReturn:
        self.__bool__()

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        return f"<Int of {self.type!r}>"


def wrap(x: Int, kind: Integers) -> Int:
    """The integers of a type that equal x modulo 2^bits."""
    result = with_axes(kind, x.type.axes)
    return x if result == x.type else x._emit("wrap", [x], "", result)


def coefficient_run(x: Int, first: int, count: int) -> Int:
    """A run of coefficients, which may reach beyond the polynomial on either side."""
    return x._view(views.window(x.type.axes, first, count))


def filtered(x: Int, weights: dict[int, int], count: int) -> Int:
    """Coefficient j is the sum of weights[t] x[j + t]."""
    taps = sorted(weights)
    details = f" taps {taps} weights {[weights[tap] for tap in taps]}"
    width = x._width.filtered(weights.values())
    return x._record("filter", width, details=details, axes=(*x.type.axes[:-1], count))


def constant_beside(x: Int, values: int | Sequence[int]) -> Int:
    """A constant in the function that x belongs to."""
    array = np.array(values, dtype=object)
    kind = of_width(Width.holding(array.flat), array.shape)
    return x._emit("constant", [], str(kind.pack(array).ravel().tolist()), kind)


def _ends(values: range) -> tuple[int, int]:
    return values.start, values.stop - 1


def _amount(amount: SupportsIndex) -> int:
    k = integer(amount, "a shift must be by a constant")
    if not 0 <= k <= MAX_BITS:
        raise CompileError(f"a shift is by 0 to {MAX_BITS} bits, not {k}")
    return k


def _check_negacyclic(m: int, n: int) -> None:
    if m != n or n < MIN_DEGREE or n.bit_count() != 1:
        raise CompileError(
            f"modulo X^N + 1, a polynomial has N coefficients for a power of two N from "
            f"{MIN_DEGREE} on, not {m if m == n else f'{m} and {n}'}"
        )
