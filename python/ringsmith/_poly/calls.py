"""Functions of polynomials that are compiled once, however often they are called."""

# ruff: noqa: SLF001 - This package's modules share the members of `Poly`.

from collections.abc import Callable, Sequence

from ringsmith._poly import mlir
from ringsmith._poly.values import Poly, polynomials


def traced(
    name: str, function: Callable[..., Sequence[Poly]], beside: Poly, like: Sequence[Poly] = ()
) -> Callable[..., list[Poly]]:
    """Run a function of operands `like` these, and give a function that records a call of it.

    It belongs to the program of `beside`, and may also use the values that exist there so far.
    """
    program = polynomials("use", [beside])[0]._function

    def values(polys: Sequence[Poly]) -> list[mlir.Value]:
        return [poly._value for poly in polynomials("use", [beside, *polys])[1:]]

    def wrapped(results: Sequence[mlir.Value]) -> list[Poly]:
        return [Poly(program, value) for value in results]

    callee = program.callee(name, values(like), lambda given: values(function(*wrapped(given))))
    return lambda *operands: wrapped(program.call(callee, values(operands)))
