"""Calls a function on symbolic ciphertexts, and records what it did."""

from collections.abc import Callable, Sequence
from typing import Any

from ringsmith._api.encrypted import Encrypted, Trace, ciphertext_value, mixed_contexts
from ringsmith._base import locations
from ringsmith._base.errors import CompileError
from ringsmith._circuits.bootstrap import bootstrap
from ringsmith._he.graph import Circuit
from ringsmith._he.passes import pipeline
from ringsmith._he.recording import Recorder, Recording, Value
from ringsmith._he.types import Context, Type
from ringsmith._poly.values import check_arity, definition

Function = Callable[..., Any]


def trace(function: Function, name: str, types: Sequence[Type]) -> Circuit:
    """The function as SEAL's operations."""
    return pipeline.planned(record(function, name, types)).circuit


def record(function: Function, name: str, types: Sequence[Type]) -> Recording:
    check_arity(function, name, len(types))
    # Each context has a trace, so that a mixture is refused on the line where they meet.
    traces: dict[tuple[Context, float, bool], Trace] = {}
    arguments = []
    for position, kind in enumerate(types):
        context = kind.context
        key = context, context.scale, context.manual
        own = traces.setdefault(key, Trace(Recorder(context, types, bootstrap), _here))
        arguments.append(Encrypted(own, own.recorder.record("input", detail=position)))
    first, *others = traces.values()
    try:
        with locations.user_code():
            returned = function(*arguments)
        packed = isinstance(returned, tuple | list)
        try:
            if others:
                raise mixed_contexts(first.recorder.context, others[0].recorder.context)
            results = _results(first, name, returned if packed else [returned])
        except CompileError as error:
            error.args = (f"{definition(function)}{error}",)
            raise
    finally:
        for each in traces.values():
            each.finished = True
    return Recording(name, results, packed)


def _results(own: Trace, name: str, returned: Sequence[object]) -> list[Value]:
    values = [value for item in returned if (value := ciphertext_value(item, own))]
    if not values or len(values) != len(returned):
        raise CompileError(
            f"{name} must return a ciphertext computed from its arguments, or a tuple of them, "
            f"not {', '.join(map(repr, returned)) or 'nothing'}"
        )
    return values


def _here() -> locations.Location | None:
    return locations.caller(record.__code__)
