"""Calls a function of integers on symbolic arguments, and writes it in the `wide` dialect."""

from collections.abc import Callable, Sequence
from typing import Any

from ringsmith import _locations, _poly
from ringsmith._errors import CompileError
from ringsmith._wide.integers import Integers
from ringsmith._wide.text import Function
from ringsmith._wide.values import Int


def trace(program: Callable[..., Any], name: str, inputs: Sequence[Integers]) -> str:
    _poly.check_arity(program, name, len(inputs))
    function = Function(name, inputs, lambda: _locations.caller(trace.__code__))
    try:
        with _locations.user_code():
            returned = program(*(Int(function, value) for value in function.arguments))
    finally:
        function.finished = True
    results: Sequence[Any] = returned if isinstance(returned, tuple | list) else [returned]
    if not results or not all(isinstance(r, Int) and r._function is function for r in results):
        raise CompileError(
            f"{_poly.definition(program)}{name} must return integers computed from its arguments, "
            f"or a tuple of them, not {returned!r}"
        )
    return function.text([result._value for result in results])
