"""The polynomials that a traced function computes with, and the tracer that calls it."""

# ruff: noqa: SLF001 - This module's functions share the members of its classes.

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NoReturn, SupportsIndex

from ringsmith._base import locations
from ringsmith._base.errors import CompileError
from ringsmith._poly import mlir
from ringsmith._poly.ring import FORMS, Ring, root_order, with_axis, with_fields, without_axis

Program = Callable[..., "Poly | Sequence[Poly]"]


class Traced:
    """A value inside a function that is being traced: a polynomial, or an array of integers."""

    _function: Any  # writes the function's MLIR
    _value: Any  # the value's name and type in that MLIR


class Poly(Traced):
    """A polynomial, or an array of them, inside a function that is being compiled.

    It has a type but no value: each operation on it is recorded, to be run later by the kernel.
    """

    # Makes `numpy.uint64(3) * a` call __rmul__.
    __array_ufunc__ = None
    _function: mlir.Function
    _value: mlir.Value

    def __init__(self, function: mlir.Function, value: mlir.Value) -> None:
        self._function = function
        self._value = value

    @property
    def ring(self) -> Ring:
        """The type: ring, form and leading axes."""
        return self._value.ring

    def __add__(self, other: Poly) -> Poly:
        return _pointwise("add", "add", self, other)

    def __radd__(self, other: int) -> Poly:
        """Accept the 0 from which `sum` starts."""
        if isinstance(other, int) and other == 0:
            return self
        return _pointwise("add", "add", other, self)

    def __sub__(self, other: Poly) -> Poly:
        return _pointwise("sub", "subtract", self, other)

    def __neg__(self) -> Poly:
        return _pointwise("neg", "negate", self)

    def __mul__(self, other: Poly | SupportsIndex) -> Poly:
        """The product in the ring, in either form, or the multiple by an integer."""
        if isinstance(other, Poly):
            return _pointwise("mul", "multiply", self, other)
        factor = integer(other, "a factor must be a polynomial or an integer")
        return record("scale", [self], f" by {[factor % q for q in self.ring.moduli]}")

    def __rmul__(self, other: SupportsIndex) -> Poly:
        return self * other

    def __len__(self) -> int:
        if not self.ring.axes:
            raise CompileError("one polynomial has no parts; ring.array(k) is the type of k")
        return self.ring.axes[0]

    def __iter__(self) -> Iterator[Poly]:
        return iter([self[i] for i in range(len(self))])

    def __getitem__(self, key: SupportsIndex | slice | tuple[SupportsIndex | slice, ...]) -> Poly:
        """Index or slice the leading axes, as NumPy does."""
        keys = key if isinstance(key, tuple) else (key,)
        if len(keys) > len(self.ring.axes):
            raise CompileError(
                f"too many indices for leading axes {list(self.ring.axes)}; "
                "limbs and coefficients cannot be indexed"
            )
        result = self
        for axis, item in reversed(list(enumerate(keys))):
            if isinstance(item, slice):
                result = result._slice(range(self.ring.axes[axis])[item], axis)
            else:
                result = result._take(integer(item, "an index must be an integer"), axis)
        return result

    def sum(self, axis: int = 0) -> Poly:
        """Add up along a leading axis. Unlike Python's `sum`, this is not unrolled."""
        position = _axis(axis, len(self.ring.axes))
        return record("sum", [self], axis=position, result=without_axis(self.ring, position))

    def _take(self, index: int, axis: int) -> Poly:
        extent = self.ring.axes[axis]
        if not -extent <= index < extent:
            raise CompileError(f"index {index} is out of range for an axis of extent {extent}")
        result = without_axis(self.ring, axis)
        return record("take", [self], f"[{index % extent}]", axis=axis, result=result)

    def _slice(self, indices: range, axis: int) -> Poly:
        if indices == range(self.ring.axes[axis]):
            return self
        if not indices or indices.step != 1:
            return stack([self._take(i, axis) for i in indices], axis)
        result = with_axis(without_axis(self.ring, axis), axis, len(indices))
        return record("slice", [self], f" from {indices.start}", axis=axis, result=result)

    def _broadcast(self, axes: tuple[int, ...]) -> Poly:
        """Repeat along new first axes to get `axes`. If that cannot be done, change nothing."""
        lacking = len(axes) - len(self.ring.axes)
        if axes[lacking:] != self.ring.axes:
            return self
        result = self
        for extent in reversed(axes[:lacking]):
            result = record("broadcast", [result], axis=0, result=result.ring.array(extent))
        return result

    def __bool__(self) -> NoReturn:
        raise CompileError(
            "a polynomial has no value while its function is compiled, "
            "so it cannot be compared or decide an `if` or a `while`"
        )

    def __eq__(self, other: object) -> NoReturn:
        self.__bool__()

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        return f"<Poly of {self.ring!r}>"


def ntt(a: Poly) -> Poly:
    """Go from coefficient to evaluation form. Output j is a(psi^(2 rev(j) + 1)).

    psi is the ring's root, and rev reverses log2(n) bits. In a cyclic ring it is a(psi^rev(j)).
    """
    polynomials("transform", [a])
    if a.ring.form != "coeff":
        raise CompileError("ntt takes coefficient form, but its operand is in evaluation form")
    return record("ntt", [a], result=a.ring.eval)


def intt(a: Poly) -> Poly:
    """Go from evaluation to coefficient form: the inverse of `ntt`."""
    polynomials("transform", [a])
    if a.ring.form != "eval":
        raise CompileError(
            "intt takes evaluation form, but its operand is in coefficient form; "
            "ring.eval is the type of an input in evaluation form"
        )
    return record("intt", [a], result=a.ring.coeff)


def automorphism(a: Poly, g: SupportsIndex) -> Poly:
    """a(X^g) for an odd g, in either form."""
    polynomials("map", [a])
    element = integer(g, "a Galois element must be an integer")
    if element % 2 == 0:
        raise CompileError(f"a Galois element must be odd, not {element}")
    return record("automorphism", [a], f" by {element % root_order(a.ring)}")


def repeat(a: Poly, n: int) -> Poly:
    """Each evaluation of an argument of degree m, n/m times in a row: a polynomial in X^(n/m)."""
    if polynomials("repeat", [a])[0].ring.n == n:
        return a
    return record("repeat", [a], result=with_fields(a.ring, n=n, roots=None))


def stack(parts: Iterable[Poly], axis: int = 0) -> Poly:
    """Join values of one type along a new leading axis. Only leading axes are counted."""
    polys = polynomials("stack", list(parts) if isinstance(parts, Iterable) else [parts])
    ring = polys[0].ring
    for poly in polys:
        require_type("stack", ring, poly.ring)
    position = _axis(axis, len(ring.axes) + 1)
    return record("stack", polys, axis=position, result=with_axis(ring, position, len(polys)))


def trace(
    program: Program,
    name: str,
    inputs: Sequence[Ring],
    batch: int | None = None,
    shared: Collection[int] = (),
) -> str:
    """Call `program` on symbolic inputs and return what it did as MLIR.

    The inputs whose positions are `shared` serve the whole batch, so they lack its axis.
    """
    check_arity(program, name, len(inputs))
    function = mlir.Function(name, inputs, batch, shared, _here)
    arguments = [Poly(function, value) for value in function.arguments]
    return function.text(results_of(program, name, arguments, "a polynomial"))


def callee(
    name: str, function: Callable[..., Sequence[Poly]], beside: Poly, like: Sequence[Poly] = ()
) -> Callable[..., list[Poly]]:
    """Trace a function of operands `like` these once, and give one that records a call of it.

    It belongs to the program of `beside`, and may also use the values that exist there so far.
    """
    program = polynomials("use", [beside])[0]._function

    def values(polys: Sequence[Poly]) -> list[mlir.Value]:
        return [poly._value for poly in polynomials("use", [beside, *polys])[1:]]

    def wrapped(results: Sequence[mlir.Value]) -> list[Poly]:
        return [Poly(program, value) for value in results]

    made = program.callee(name, values(like), lambda given: values(function(*wrapped(given))))
    return lambda *operands: wrapped(program.call(made, values(operands)))


def results_of(program: Program, name: str, arguments: Sequence[Traced], what: str) -> list[Any]:
    """Call a program on the symbolic arguments of one function, and give the returned values."""
    kind, function = type(arguments[0]), arguments[0]._function
    try:
        with locations.user_code():
            returned = program(*arguments)
    finally:
        function.finished = True
    results: Sequence[Any] = returned if isinstance(returned, tuple | list) else [returned]
    if not results or not all(isinstance(r, kind) and r._function is function for r in results):
        raise CompileError(
            f"{definition(program)}{name} must return {what} computed from its arguments, "
            f"or a tuple of them, not {returned!r}"
        )
    return [result._value for result in results]


def check_arity(program: Program, name: str, count: int) -> None:
    if count == 0:
        raise CompileError(f"{definition(program)}{name} needs at least one input")
    try:
        inspect.signature(program).bind(*range(count))
    except TypeError as error:
        raise CompileError(
            f"{definition(program)}{name} does not take one argument for each of the {count} "
            f"types given: {error}"
        ) from None
    except ValueError:
        pass  # Some built-in functions have no signature; calling them will tell.


def definition(program: Program) -> str:
    code = getattr(inspect.unwrap(program), "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}: " if code else ""


def _here() -> locations.Location | None:
    return locations.caller(trace.__code__)


def integer(value: SupportsIndex, rule: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise CompileError(f"{rule}, not {type(value).__name__}") from None


def _axis(axis: int, rank: int) -> int:
    position = integer(axis, "an axis must be an integer")
    if rank == 0:
        raise CompileError("one polynomial has no leading axis")
    if not -rank <= position < rank:
        raise CompileError(f"axis {position} is out of range; it must lie in [{-rank}, {rank})")
    return position % rank


def _pointwise(name: str, verb: str, *operands: object) -> Poly:
    polys = polynomials(verb, operands)
    axes = max((poly.ring.axes for poly in polys), key=len)
    polys = [poly._broadcast(axes) for poly in polys]
    require_type(verb, polys[0].ring, polys[-1].ring)
    return record(name, polys)


def record(
    name: str,
    operands: Sequence[Poly],
    details: str = "",
    *,
    axis: int | None = None,
    result: Ring | None = None,
) -> Poly:
    """Add an operation to the trace. Its caller has checked the types."""
    function = polynomials("use", operands)[0]._function
    values = [operand._value for operand in operands]
    return Poly(function, function.operation(name, values, details, axis=axis, result=result))


def polynomials(verb: str, operands: Sequence[object]) -> list[Poly]:
    """Check that the operands are polynomials from the trace that is running."""
    polys = []
    for operand in operands:
        if not isinstance(operand, Poly):
            raise CompileError(
                f"cannot {verb} a value of type {type(operand).__name__}: an operand must be a "
                "polynomial computed from the arguments of the function given to ringsmith.compile"
            )
        polys.append(operand)
    if not polys:
        raise CompileError(f"cannot {verb} an empty list of polynomials")
    if any(p._function.finished or p._function is not polys[0]._function for p in polys):
        raise CompileError(f"cannot {verb} a polynomial kept from another compilation")
    return polys


def require_type(verb: str, a: Ring, b: Ring) -> None:
    if (a.moduli, a.roots) != (b.moduli, b.roots):
        raise CompileError(f"cannot {verb} polynomials of different rings: {a!r} and {b!r}")
    if a.form != b.form:
        raise CompileError(
            f"cannot {verb} polynomials in {FORMS[a.form]} form and {FORMS[b.form]} form; "
            "convert one with ntt or intt"
        )
    if a.axes != b.axes:
        raise CompileError(
            f"cannot {verb} arrays of different shapes: {list(a.shape)} and {list(b.shape)}"
        )
