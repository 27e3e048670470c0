"""`ringsmith.subroutine`: the mark on a function that is compiled once for all its uses."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar, cast

from ringsmith._api import encrypted, tensors
from ringsmith._api.encrypted import Encrypted
from ringsmith._api.tensors import Tensor
from ringsmith._base import limits
from ringsmith._base.errors import CompileError, ParameterError
from ringsmith._he.recording import Value
from ringsmith._poly import values
from ringsmith._poly.values import Poly

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
_Parts = tuple[list[Value], Callable[[list[Value]], object]]
_TRACED = Poly, Encrypted, Tensor

_depth = ContextVar("depth", default=0)  # how many subroutines are running


def subroutine(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Mark a function of polynomials, ciphertexts or tensors, so that its uses share their code.

    It still runs at each use while a program is traced, and may take any other arguments. Uses
    that record the same operations on the same types are compiled once. Nothing is fused across a
    call, so mark functions that do much work and are used often.
    """
    if not callable(function):
        raise ParameterError(f"a subroutine is a function, not {function!r}")
    name = getattr(function, "__name__", "subroutine")

    @functools.wraps(function)
    def marked(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
        run = functools.partial(function, *arguments, **keywords)
        traced = list(_found([arguments, keywords]))
        return _called(name, run, traced) if traced else run()

    return marked


def _called(name: str, run: Callable[[], _Result], arguments: Sequence[Any]) -> _Result:
    if _depth.get() == limits.NESTING:
        raise CompileError(
            f"{name} is called inside {limits.NESTING} other calls of subroutines; a recursion "
            "must end sooner, by an argument that is known while tracing"
        )
    returned: list[_Result] = []

    def results() -> list[Any]:
        returned.append(run())
        return list(_found(returned))

    outer = _depth.set(_depth.get() + 1)
    try:
        new: Sequence[object] = (
            values.callee(name, results, arguments[0])()
            if isinstance(arguments[0], Poly)
            else _of_ciphertexts(name, results, arguments)
        )
    finally:
        _depth.reset(outer)
    return cast("_Result", _replaced(returned[0], iter(new)))


def _of_ciphertexts(
    name: str,
    run: Callable[[], Sequence[Encrypted | Tensor]],
    arguments: Sequence[Encrypted | Tensor],
) -> list[object]:
    results: list[_Parts] = []

    def ciphertexts() -> list[Value]:
        results.extend(map(_taken_apart, run()))
        return [value for own, _ in results for value in own]

    # A tensor's linear steps wait until they are needed, and belong to the caller.
    (first, _), *_ = map(_taken_apart, arguments)
    new = iter(first[0].recorder.called(name, ciphertexts))
    return [together(list(itertools.islice(new, len(own)))) for own, together in results]


def _taken_apart(x: Encrypted | Tensor) -> _Parts:
    return tensors.taken_apart(x) if isinstance(x, Tensor) else encrypted.taken_apart(x)


def _items(tree: object) -> list[object]:
    if type(tree) is dict:
        return list(tree.values())
    is_named_tuple = isinstance(tree, tuple) and hasattr(tree, "_make")
    return (
        list(cast("Sequence[object]", tree))
        if type(tree) in {tuple, list} or is_named_tuple
        else []
    )


def _found(tree: object) -> Iterator[Any]:
    """The traced values in any nest of tuples, lists and dictionaries."""
    if isinstance(tree, _TRACED):
        yield tree
    for item in _items(tree):
        yield from _found(item)


def _replaced(tree: Any, new: Iterator[object]) -> object:  # noqa: ANN401
    """The same nest, with new objects for those that `_found` gives."""
    if isinstance(tree, _TRACED):
        return next(new)
    if not (items := [_replaced(item, new) for item in _items(tree)]):
        return tree
    if isinstance(tree, dict):
        return dict(zip(tree, items, strict=True))
    return getattr(tree, "_make", type(tree))(items)
