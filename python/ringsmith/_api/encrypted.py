"""The values that a traced HE program computes with."""

# ruff: noqa: SLF001 - This module's functions share the members of its classes.

from __future__ import annotations

import numbers
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, SupportsIndex

import numpy as np
import numpy.typing as npt

from ringsmith._api import numpy_calls, scipy_matrices
from ringsmith._base.errors import CompileError, InputError
from ringsmith._base.locations import Location
from ringsmith._circuits import functions, matrices, polynomials, series
from ringsmith._he import scales, slots
from ringsmith._he.passes import pipeline
from ringsmith._he.recording import Function, Operation, Recorder, Value
from ringsmith._he.slots import Slots
from ringsmith._he.types import (
    Context,
    Interval,
    Type,
    capacity_bits,
    chain_of,
    checked_interval,
    require_slots,
    row_length,
)
from ringsmith._poly.values import Poly, integer
from ringsmith._schemes import rlwe


@dataclass(eq=False)
class Trace:
    """One call of a function on the ciphertexts of one context."""

    recorder: Recorder
    locate: Callable[[], Location | None]  # gives the user's line that is running
    finished: bool = False


class Encrypted:
    """A ciphertext, or a plaintext argument, inside a function that is being compiled.

    Operators work slot by slot. The other operand may be a number or a list of numbers.
    """

    def __init__(self, trace: Trace, value: Value, block: int | None = None) -> None:
        self._trace = trace
        self._value = value
        self._block = block  # as `in_blocks` stated it

    @property
    def type(self) -> Type:
        """The limbs, parts, scale, correction factor and interval, as far as this point."""
        return pipeline.type_so_far(self._value)

    def __add__(self, other: Encrypted | npt.ArrayLike) -> Encrypted:
        return self._add(other, subtract=False)

    def __radd__(self, other: npt.ArrayLike) -> Encrypted:
        return self + other

    def __sub__(self, other: Encrypted | npt.ArrayLike) -> Encrypted:
        return self._add(other, subtract=True)

    def __rsub__(self, other: npt.ArrayLike) -> Encrypted:
        return -self + other

    def __neg__(self) -> Encrypted:
        return self._new(-self._ciphertext)

    def __pos__(self) -> Encrypted:
        return self

    def __mul__(self, other: Encrypted | npt.ArrayLike) -> Encrypted:
        if isinstance(other, Encrypted):
            a, b = (other, self) if self._is_plain else (self, other)
            return a._new(a._ciphertext * a._beside(b), b)
        values = self._values(other)
        return self._new(
            self._ciphertext * (int(other) if isinstance(other, int | np.integer) else values)
        )

    def __rmul__(self, other: npt.ArrayLike) -> Encrypted:
        return self * other

    def __truediv__(self, other: Encrypted | npt.ArrayLike) -> Encrypted:
        if self._context.plain_modulus:
            raise CompileError("only CKKS divides; multiply by an inverse modulo the plain modulus")
        if isinstance(other, Encrypted):
            return self * _apply(functions.RECIPROCAL, other)
        divisors = self._values(other)
        if not divisors.all():
            raise CompileError("cannot divide by zero")
        return self * (1 / divisors)

    def __rtruediv__(self, other: npt.ArrayLike) -> Encrypted:
        return _apply(functions.RECIPROCAL, self) * other

    def __abs__(self) -> Encrypted:
        return _apply(functions.ABSOLUTE, self)

    def __pow__(self, exponent: SupportsIndex | float) -> Encrypted:
        """At depth ceil(log2 exponent). A negative or fractional power is approximated."""
        if isinstance(exponent, numbers.Real) and (exponent < 0 or exponent % 1):
            return _apply(functions.power(float(exponent)), self)
        count = integer(
            int(exponent) if isinstance(exponent, float) else exponent,
            "an exponent must be a number",
        )
        return self._new(polynomials.power(self._ciphertext, count)) if count else self * 0 + 1

    def __gt__(self, other: Encrypted | npt.ArrayLike) -> Encrypted:
        """1 where it holds and 0 elsewhere, but between the two where the sides are near."""
        return self._compared(functions.IS_POSITIVE, other, 1)

    def __ge__(self, other: Encrypted | npt.ArrayLike) -> Encrypted:
        return self._compared(functions.IS_NOT_NEGATIVE, other, 1)

    def __lt__(self, other: Encrypted | npt.ArrayLike) -> Encrypted:
        return self._compared(functions.IS_POSITIVE, other, -1)

    def __le__(self, other: Encrypted | npt.ArrayLike) -> Encrypted:
        return self._compared(functions.IS_NOT_NEGATIVE, other, -1)

    def __rmatmul__(self, matrix: npt.ArrayLike) -> Encrypted:
        """Multiply each block of slots by a matrix of numbers, dense or SciPy's sparse.

        A block is the least power of two of slots that holds a row and a column, unless
        `in_blocks` states it. Its first slots are the vector, and become the product and zeros.
        """
        is_sparse = scipy_matrices.is_sparse(matrix)
        values = scipy_matrices.entries(matrix, self._values) if is_sparse else self._values(matrix)
        if len(values.shape) != 2 or 0 in values.shape:
            raise CompileError(
                f"@ takes a matrix, not an array of shape {list(values.shape)}; "
                "an inner product is (x * weights).sum(len(weights))"
            )
        return self._new(matrices.product(values, self._ciphertext, self._block))

    def __matmul__(self, matrix: npt.ArrayLike) -> Encrypted:
        if isinstance(matrix, Encrypted):
            raise CompileError("@ takes a matrix of numbers; an inner product is (x * y).sum()")
        given: Any = matrix if scipy_matrices.is_sparse(matrix) else self._values(matrix)
        return self.__rmatmul__(given.T)

    def in_blocks(self, size: SupportsIndex) -> Encrypted:
        """The same values, with a vector every `size` slots for `@`, here and in what follows."""
        block = integer(size, "a block's size must be an integer")
        if block < 1 or matrices.block_size(self._context, block) != block:
            raise CompileError(f"a block's size must be a power of two, not {block}")
        return Encrypted(self._trace, self._value, block)

    def rotate(self, steps: SupportsIndex) -> Encrypted:
        """Move the slots left, or right if negative. In BFV and BGV each row turns by itself."""
        n = self._context.n
        # With fewer slots the steps are not reduced further, since a client makes their own key.
        count = integer(steps, "steps must be an integer") % (n // 2)
        require_slots(self._context)
        if not count % row_length(self._context):
            return self._new(self._ciphertext)
        generator = self._context.conventions.generator
        return self._then("galois", rlwe.rotation_element(n, count, generator))

    def conjugate(self) -> Encrypted:
        """The complex conjugate in CKKS. In BFV and BGV the two rows change places."""
        require_slots(self._context)
        return self._then("galois", rlwe.conjugation_element(self._context.n))

    def sum(self, width: SupportsIndex | None = None) -> Encrypted:
        """Each slot gets the sum of `width` slots from itself on, or else of all the slots."""
        context = self._context
        count = context.slots if width is None else integer(width, "a width must be an integer")
        if count < 1:
            raise CompileError(f"a sum has a width of at least 1, not {width}")
        if count == context.n and context.plain_modulus:
            row = self.sum(count // 2)
            return row + row.conjugate()
        if matrices.block_size(context, count) == 1:
            return self
        require_slots(context)
        return self._then("sum", count)

    def within(self, low: float, high: float) -> Encrypted:
        """The same values, on the user's word that they are real and lie in this interval."""
        return self._then("within", checked_interval(self._context, (low, high)))

    def polynomial(self, coefficients: npt.ArrayLike | series.Series) -> Encrypted:
        """c0 + c1 x + c2 x^2 + ... in each slot, at depth ceil(log2(degree + 1)).

        In CKKS it may also be a series of `numpy.polynomial`, whose domain may take a level more.
        """
        if isinstance(coefficients, np.poly1d):
            raise CompileError("a poly1d has its constant term last, so pass its coeffs[::-1]")
        if isinstance(coefficients, series.CLASSES):
            return _apply(series.of_series(coefficients), self)
        values = self._values(coefficients)
        if values.ndim != 1:
            raise CompileError("the coefficients must be a flat list, the constant term first")
        return self._then("function", series.of_powers(values))

    def approximate(
        self,
        function: Callable[[Slots], Slots],
        interval: Interval | None = None,
        *,
        error: float | None = None,
        degree: int | None = None,
    ) -> Encrypted:
        """A real function of each slot, by a polynomial of this degree or within this error.

        The interval defaults to the inferred one, and the error to 1e-4 of the largest value there.
        """
        domain = checked_interval(self._context, interval)
        return _apply(functions.approximated(function, domain, error, degree), self)

    def bootstrap(self) -> Encrypted:
        """The same values with all their levels again, under `CKKS.bootstrappable`.

        Without an interval, the real and the imaginary parts must lie in [-1, 1].
        """
        if not chain_of(self._context).can_bootstrap:
            raise CompileError(
                f"{self._context!r} cannot bootstrap, since it has no levels for that; "
                "make the context by CKKS.bootstrappable(n=65536, levels=13)"
            )
        return self._then("bootstrap")

    def relinearize(self) -> Encrypted:
        """From the three parts of a product to two."""
        return self._then("relinearize")

    def rescale(self) -> Encrypted:
        """Divide a CKKS ciphertext by its last prime. In automatic mode, only if it is due."""
        if self._context.scheme != "ckks":
            raise CompileError("only CKKS rescales; BFV and BGV have .mod_switch()")
        return self if self._is_plain and not self._context.manual else self._then("rescale")

    def mod_switch(self) -> Encrypted:
        """Go down one level."""
        return self._then("mod_switch")

    def lowest_level(self) -> Encrypted:
        """Go down to the lowest level that holds the noise or, in CKKS, the values' interval."""
        return self._then("lowest_level")

    def with_scale(self, scale: float) -> Encrypted:
        """Call the CKKS scale this, as an assignment to SEAL's scale() does. No residue changes."""
        if self._context.scheme != "ckks":
            raise CompileError("only CKKS has a scale")
        kind = self.type
        new = scales.checked(scale, capacity_bits(self._context, kind.limbs))
        return self._then("with_scale", (new, kind.scale / new))

    def _add(self, other: Encrypted | npt.ArrayLike, *, subtract: bool) -> Encrypted:
        if not isinstance(other, Encrypted):
            values = self._values(other)
            if self._is_plain and not values.any():
                return self  # Python's `sum` starts from 0.
            return self._new(self._ciphertext - values if subtract else self._ciphertext + values)
        if self._is_plain and not other._is_plain:
            return (-other if subtract else other) + self
        a, b = self._ciphertext, self._beside(other)
        return self._new(a - b if subtract else a + b, other)

    def _compared(self, test: Function, other: Encrypted | npt.ArrayLike, sign: int) -> Encrypted:
        if self._context.plain_modulus or self._context.manual:
            self.__bool__()
        return _apply(test, self - other if sign > 0 else -(self - other))

    def _values(self, other: object) -> Slots:
        if isinstance(other, Poly) or isinstance(getattr(other, "type", None), Type):
            raise CompileError(
                f"a {type(other).__name__} cannot be a constant; make it an argument of the "
                "function, with the type ciphertext() or plaintext()"
            )
        try:
            return slots.numbers(self._context, other)
        except InputError as error:
            raise CompileError(str(error)) from None

    def _beside(self, other: Encrypted) -> Value:
        if other._trace.finished:
            raise CompileError("cannot use a ciphertext kept from another compilation")
        if other._trace is not self._trace:
            raise mixed_contexts(self._context, other._context)
        return other._value

    def _then(self, operation: Operation, detail: Hashable = None) -> Encrypted:
        return self._new(self._ciphertext.then(operation, detail))

    def _new(self, value: Value, other: Encrypted | None = None) -> Encrypted:
        theirs = None if other is None else other._block
        if theirs and self._block and theirs != self._block:
            raise CompileError(
                f"the operands are in blocks of {self._block} and {theirs} slots; "
                "call .in_blocks() on one with the other's size"
            )
        return Encrypted(self._trace, value, self._block or theirs)

    @property
    def _context(self) -> Context:
        return self._trace.recorder.context

    @property
    def _is_plain(self) -> bool:
        return self._value.is_plaintext

    @property
    def _ciphertext(self) -> Value:
        """The value to record an operation on, which then belongs to the line that is running."""
        if self._trace.finished:
            raise CompileError("cannot use a ciphertext kept from another compilation")
        if self._is_plain:
            raise CompileError(
                "a plaintext argument can only be added to a ciphertext or multiplied by one; "
                "do the rest to its values before the call"
            )
        self._trace.recorder.at = self._trace.locate()
        return self._value

    def __bool__(self) -> NoReturn:
        raise CompileError(
            "the program cannot see what a ciphertext holds, so one cannot be compared or decide "
            "an `if` or a `while`; compute both sides and blend them, as in m * a + (1 - m) * b "
            "for an encrypted m of 0 or 1, which in CKKS may be x > y"
        )

    def __eq__(self, other: object) -> NoReturn:
        self.__bool__()

    __ne__ = __eq__

    def __hash__(self) -> int:
        return id(self)

    def __getitem__(self, key: object) -> NoReturn:
        raise CompileError(
            "slots cannot be indexed; multiply by a list of zeros and ones, then .rotate()"
        )

    def __array__(self, *_arguments: object, **_keywords: object) -> Slots:
        if scipy_matrices.is_asking_for_array():
            return np.empty((), object)
        raise CompileError(numpy_calls.UNSEEN)

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: object, **keywords: object
    ) -> Any:  # noqa: ANN401
        if method != "__call__" or keywords or ufunc.nout > 1 or len(inputs) > 2:
            raise CompileError(numpy_calls.UNSEEN)
        if len(inputs) == 1:
            return numpy_calls.ufunc_of_one(ufunc, self, _apply)
        return numpy_calls.ufunc_of_two(ufunc, inputs[0], inputs[1], Encrypted, _apply)

    def __array_function__(
        self,
        function: Callable[..., Any],
        _kinds: object,
        inputs: Sequence[object],
        keywords: Mapping[str, object],
    ) -> Any:  # noqa: ANN401
        if keywords:
            raise CompileError(numpy_calls.UNSEEN)
        return numpy_calls.array_function(function, self._context.slots, _apply, *inputs)

    def __repr__(self) -> str:
        return f"<Encrypted {self.type!r}>"


def _apply(function: Function, x: Encrypted, y: Encrypted | None = None) -> Encrypted:
    if x._context.plain_modulus:
        raise CompileError(
            f"only CKKS approximates {function.name}; in BFV and BGV, give .polynomial() a list of "
            "integers"
        )
    if y is not None:
        x._beside(y)
    operands = [each._ciphertext for each in (x, y) if each is not None]
    return x._new(x._trace.recorder.record("function", operands, function), y)


def ciphertext_value(item: object, trace: Trace) -> Value | None:
    """The value of a ciphertext of this trace, and None for anything else."""
    if isinstance(item, Encrypted) and item._trace is trace and not item._is_plain:
        return item._value
    return None


def taken_apart(x: Encrypted) -> tuple[list[Value], Callable[[list[Value]], Encrypted]]:
    """Its value, and a way to put another in that one's place."""
    x._trace.recorder.at = x._trace.locate()
    return [x._value], lambda values: Encrypted(x._trace, values[0], x._block)


def mixed_contexts(a: object, b: object) -> CompileError:
    return CompileError(
        f"mixed contexts: {a!r} and {b!r}; take the types of all the arguments from one context"
    )
