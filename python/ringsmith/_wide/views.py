"""Indexing and broadcasting, as the affine maps of `wide.view`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ringsmith._base.errors import CompileError
from ringsmith._poly.values import integer


@dataclass(frozen=True)
class View:
    """Index i of an array with these axes takes index matrix i + offsets of another."""

    axes: tuple[int, ...]
    matrix: list[int]
    offsets: list[int]


def broadcast(source: Sequence[int], axes: tuple[int, ...]) -> View:
    added = len(axes) - len(source)
    steps = {(row, row + added): 1 for row, extent in enumerate(source) if extent > 1}
    return _view(axes, steps, [0] * len(source))


def window(source: Sequence[int], first: int, count: int) -> View:
    """Along the last axis."""
    steps = {(row, row): 1 for row, extent in enumerate((*source[:-1], count)) if extent > 1}
    return _view((*source[:-1], count), steps, [0] * (len(source) - 1) + [first])


def indexed(source: Sequence[int], keys: Sequence[Any]) -> View:
    """NumPy's basic indexing."""
    unnamed = len(source) - sum(key is not None and key is not ... for key in keys)
    dots = [i for i, key in enumerate(keys) if key is ...]
    if unnamed < 0 or len(dots) > 1:
        raise CompileError(f"too many indices for the axes {list(source)}")
    at = dots[0] if dots else len(keys)
    axes: list[int] = []
    offsets: list[int] = []
    steps = {}
    for key in [*keys[:at], *[slice(None)] * unnamed, *keys[at + 1 :]]:
        if key is None:
            axes.append(1)
            continue
        taken = _taken(key, source[len(offsets)])
        if isinstance(key, slice):
            steps[len(offsets), len(axes)] = taken.step if len(taken) > 1 else 0
            axes.append(len(taken))
        offsets.append(taken.start)
    return _view(tuple(axes), steps, offsets)


def common(a: Sequence[int], b: Sequence[int]) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(a, b)
    except ValueError:
        raise CompileError(f"the axes {list(a)} and {list(b)} do not broadcast") from None


def position(axis: int, rank: int) -> int:
    given = integer(axis, "an axis must be an integer")
    if not -rank <= given < rank:
        raise CompileError(f"axis {given} is out of range for {rank} axes")
    return given % rank


def _taken(key: Any, extent: int) -> range:  # noqa: ANN401
    try:
        taken = range(extent)[key]
    except (IndexError, TypeError, ValueError):
        taken = range(0)
    if isinstance(taken, range) and not taken:
        raise CompileError(f"{key!r} takes nothing from an axis of extent {extent}")
    return taken if isinstance(taken, range) else range(taken, taken + 1)


def _view(axes: tuple[int, ...], steps: dict[tuple[int, int], int], offsets: list[int]) -> View:
    matrix = [steps.get(place, 0) for place in np.ndindex(len(offsets), len(axes))]
    return View(axes, matrix, offsets)
