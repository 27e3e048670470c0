"""Calls a function on symbolic ciphertexts, and records what it did."""

import importlib
import itertools
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, cast

from ringsmith._api.encrypted import Encrypted, Trace, ciphertext_value, mixed_contexts
from ringsmith._base import locations
from ringsmith._base.errors import CompileError
from ringsmith._circuits.bootstrap import bootstrap
from ringsmith._he.boundary import Boundary, part_types
from ringsmith._he.graph import Circuit
from ringsmith._he.packing import Packing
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
    arguments: list[object] = []
    parts, positions = [part for kind in types for part in part_types(kind)], itertools.count()
    for kind in types:
        context = kind.context
        key = context, context.scale, context.manual
        own = traces.setdefault(key, Trace(Recorder(context, parts, bootstrap), _here))
        values = [own.recorder.record("input", detail=next(positions)) for _ in part_types(kind)]
        arguments.append(
            _tensors().argument(own, kind.packing, values)
            if kind.packing
            else Encrypted(own, values[0])
        )
    first, *others = traces.values()
    try:
        with locations.user_code():
            returned = function(*arguments)
        packed = isinstance(returned, tuple | list)
        try:
            if others:
                raise mixed_contexts(first.recorder.context, others[0].recorder.context)
            packings, results = _results(first, name, returned if packed else [returned])
        except CompileError as error:
            error.args = (f"{definition(function)}{error}",)
            raise
    finally:
        for each in traces.values():
            each.finished = True
    has_tensors = any(kind.packing for kind in types)
    return Recording(
        name, results, packed, Boundary(list(types), packings) if has_tensors else None
    )


def _results(
    own: Trace, name: str, returned: Sequence[object]
) -> tuple[list[Packing | None], list[Value]]:
    found = [each for item in returned if (each := _result(item, own))]
    if not found or len(found) != len(returned):
        raise CompileError(
            f"{name} must return a ciphertext computed from its arguments, or a tuple of them, "
            f"not {', '.join(map(repr, returned)) or 'nothing'}"
        )
    return [packing for packing, _ in found], [x for _, values in found for x in values]


def _result(item: object, own: Trace) -> tuple[Packing | None, list[Value]] | None:
    if value := ciphertext_value(item, own):
        return None, [value]
    return cast("tuple[Packing, list[Value]] | None", _tensors().result(item, own))


def _tensors() -> ModuleType:
    """It imports SciPy, which takes as long as a small command does."""
    return importlib.import_module("ringsmith._api.tensors")


def _here() -> locations.Location | None:
    return locations.caller(record.__code__)
