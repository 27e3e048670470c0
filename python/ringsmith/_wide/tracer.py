"""Calls a function of integers on symbolic arguments, and writes it in the `wide` dialect."""

from collections.abc import Callable, Sequence
from typing import Any

from ringsmith._base import locations
from ringsmith._poly import values
from ringsmith._wide.integers import Integers
from ringsmith._wide.text import WideFunction
from ringsmith._wide.values import Int


def trace(program: Callable[..., Any], name: str, inputs: Sequence[Integers]) -> str:
    values.check_arity(program, name, len(inputs))
    function = WideFunction(name, inputs, lambda: locations.caller(trace.__code__))
    arguments = [Int(function, value) for value in function.arguments]
    return function.text(values.results_of(program, name, arguments, "integers"))
