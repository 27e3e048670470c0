"""Finds results that the errors of approximations spoil, however little noise there is.

The program runs twice on unencrypted slots: with its polynomials, and with its functions exact.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ringsmith._he import clear
from ringsmith._he.passes import composition, precision
from ringsmith._he.passes.expansion import Expansion
from ringsmith._he.passes.findings import Finding
from ringsmith._he.recording import Recording, Value
from ringsmith._he.slots import Slots

_INACCURATE = 0.01  # the share of a result's size at which the error is reported
_NEGLIGIBLE = 1e-3  # an error that is never reported, for a result whose terms cancel
_RUNS, _PROBES = 4, 2**13  # the least number of runs, and of slots in all of them


class Deviation(NamedTuple):
    """How far the approximations take a result from its true values."""

    result: Value
    error: float
    size: float  # of the true values


def deviations(expansion: Expansion, arguments: Sequence[Slots] | None = None) -> list[Deviation]:
    """For these arguments, or else for probes from all over their intervals.

    The error at a jump, and that of a polynomial that the user has chosen, are not counted.
    """
    composed, expanded = expansion.composed, expansion.recording
    if not any(map(composition.is_smooth, composed.values)):
        return []
    arguments = _probes(composed) if arguments is None else arguments
    loose = {x: y for x, y in expansion.images.items() if x.detail.is_loose or x.detail.domain}
    found = _run(expanded, arguments, {*loose.values(), *expanded.results}, _as_claimed)

    def amend(value: Value, x: Slots) -> Slots:
        return found[loose[value]] if value in loose else _as_claimed(value, x)

    truth = _run(composed, arguments, set(composed.results), amend)
    used = composed.boundary.used_slots() if composed.boundary else [True] * len(composed.results)
    return [
        Deviation(x, *(_largest(y, where=mask) for y in (found[image] - truth[x], truth[x])))
        for x, image, mask in zip(composed.results, expanded.results, used, strict=True)
    ]


def doubts(expansion: Expansion, arguments: Sequence[Slots] | None = None) -> Iterator[Finding]:
    for result, error, size in deviations(expansion, arguments):
        if error > max(_INACCURATE * size, _NEGLIGIBLE):
            yield Finding(
                f"the result magnifies the errors of its approximations to {error:.2g}, against "
                f"values of up to {size:.3g}; narrow the intervals, or give each function a "
                "smaller error by .approximate(function, error=...)",
                result.at,
            )


def _probes(recording: Recording) -> list[Slots]:
    """An argument whose type has no interval may have one from `within`."""
    intervals = [kind.interval for kind in recording.inputs]
    for value in recording.values:
        if value.operation == "within" and value.operands[0].operation == "input":
            position = value.operands[0].detail
            intervals[position] = intervals[position] or value.detail
    width = recording.context.slots
    random, runs = np.random.default_rng(1), max(_RUNS, _PROBES // width)
    return [precision.probe(interval, random, runs, width) for interval in intervals]


def _run(
    recording: Recording,
    arguments: Sequence[Slots],
    wanted: set[Value],
    amend: Callable[[Value, Slots], Slots],
) -> dict[Value, Slots]:
    return {value: x for value, x in clear.evaluate(recording, arguments, amend) if value in wanted}


def _as_claimed(value: Value, x: Slots) -> Slots:
    return np.clip(x.real, *value.detail) if value.operation == "within" else x


def _largest(x: Slots, *, where: Slots | bool) -> float:
    return precision.size_of(np.where(where, x, 0))
