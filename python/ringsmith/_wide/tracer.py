"""Calls a function of integers on symbolic arguments, and writes it in the `wide` dialect."""

from collections.abc import Callable, Sequence
from typing import Any

from ringsmith import _locations, _poly
from ringsmith._wide.integers import Integers
from ringsmith._wide.text import Function
from ringsmith._wide.values import Int


def trace(program: Callable[..., Any], name: str, inputs: Sequence[Integers]) -> str:
    _poly.check_arity(program, name, len(inputs))
    function = Function(name, inputs, lambda: _locations.caller(trace.__code__))
    arguments = [Int(function, value) for value in function.arguments]
    return function.text(_poly.results_of(program, name, arguments, "integers"))
