"""`ringsmith.simulate`: what a program will compute and how precisely, with no keys and no code."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from ringsmith._api import line_table, tracing
from ringsmith._base import locations
from ringsmith._base.errors import InputError, ParameterError
from ringsmith._client import encoding
from ringsmith._he import boundary, clear, noise, slots
from ringsmith._he.interface import BareProgram, Line
from ringsmith._he.interval import exceeds, interval_text
from ringsmith._he.passes import accuracy, expansion, lines, pipeline, precision
from ringsmith._he.passes.findings import Finding
from ringsmith._he.passes.pipeline import Plan
from ringsmith._he.recording import Value
from ringsmith._he.slots import Slots
from ringsmith._he.types import Interval, Type


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """What `simulate` found. It prints as a table by source line."""

    results: list[Slots]  # each result's slots, with no noise and with every function exact
    errors: list[float]  # the most by which a decrypted slot of each is expected to differ
    _lines: list[Line]
    _warnings: list[str]

    def __repr__(self) -> str:
        errors = (f"result {i}: an error of up to {e:.2g}" for i, e in enumerate(self.errors))
        warnings = (f"warning: {message}" for message in self._warnings)
        return "\n".join([*line_table.text(self._lines), *errors, *warnings])


def simulate(function: tracing.Function, types: Sequence[Type], *values: npt.ArrayLike) -> Report:
    """Run a function of ciphertexts on unencrypted values, with the noise that encryption adds.

    It warns as `compile` does, but of what happens to these values. The error of a result that
    wraps, or whose noise may not fit, is infinite.
    """
    with locations.at_caller():
        arguments = _arguments(function, types, values)
    name = getattr(function, "__name__", "program")
    plan = pipeline.planned(tracing.record(function, name, types))
    results, errors, rows, findings = (
        _exactly if types[0].context.plain_modulus else _approximately
    )(plan, arguments)
    findings = pipeline.warn(findings)
    if tensors := plan.written.boundary:
        results, errors = tensors.unpacked(results), [max(x) for _, x in tensors.grouped(errors)]
    return Report(results, errors, rows, [locations.prefix(at) + text for text, at in findings])


_Outcome = tuple[list[Slots], list[float], list[Line], list[Finding]]


def _arguments(function: object, types: Sequence[Type], values: Sequence[object]) -> list[Slots]:
    if not callable(function) or isinstance(function, BareProgram):
        raise ParameterError(f"simulate takes a function, not {function!r}")
    if not isinstance(types, Sequence) or not all(isinstance(kind, Type) for kind in types):
        raise ParameterError(
            "types must be a list with a context's ciphertext() or plaintext() for each argument, "
            f"not {types!r}"
        )
    if len(values) != len(types):
        raise InputError(
            f"simulate takes values for each of the {len(types)} types, not {len(values)}"
        )
    parts = [x for pair in zip(types, values, strict=True) for x in boundary.part_values(*pair)]
    arguments = [slots.of_type(*part) for part in parts]
    for (kind, _), array in zip(parts, arguments, strict=True):
        encoding.require_room(kind, array)
    return arguments


def _exactly(plan: Plan, arguments: Sequence[Slots]) -> _Outcome:
    analysis, findings = pipeline.analysed(plan)
    wanted = plan.expanded.results
    found = {value: x for value, x in clear.evaluate(plan.expanded, arguments) if value in wanted}
    fits = (noise.budget(kind, noise.of_type(kind)) >= 0 for kind in analysis.results)
    results = [found[value].astype(np.int64) for value in wanted]
    return results, [0.0 if each else math.inf for each in fits], analysis.lines, findings


def _approximately(plan: Plan, arguments: Sequence[Slots]) -> _Outcome:
    written, findings = plan.written, list(plan.findings)
    ranges: dict[Value, Interval | None] = {}
    truth: dict[Value, Slots] = {}
    for value, x in clear.evaluate(written, arguments):
        ranges[value] = _range(x)
        findings += _outside(value, ranges)
        if value in written.results:
            truth[value] = x
    last = lines.last_nodes(plan.placed)
    estimate = precision.simulated(plan.placed, arguments, set(last.values()))
    findings += [*estimate.findings, *accuracy.doubts(plan.expansion, arguments)]
    errors = []
    used = written.boundary.used_slots() if written.boundary else [True] * len(written.results)
    for value, node, counted in zip(written.results, plan.placed.results, used, strict=True):
        exact, error = estimate.results[node].exact[0], estimate.errors[node]
        size = precision.size_of(exact)
        if precision.wraps(node.type, exact):
            findings.append(precision.too_large(node, f"the result reaches {size:.3g}"))
        else:
            findings += precision.drowned(node, estimate)
        approximation = precision.size_of(np.where(counted, exact - truth[value], 0))
        may_wrap = precision.wraps(node.type, exact, error)
        errors.append(math.inf if may_wrap else estimate.expected[node] + approximation)
    intervals = {place: ranges[value] for place, value in lines.last_values(written).items()}
    rows = lines.summed_up(plan.circuit, last, lines.Measures(intervals, estimate.expected, {}))
    return [np.array(truth[value]) for value in written.results], errors, rows, findings


def _range(x: Slots) -> Interval | None:
    """That of the real and the imaginary parts together."""
    parts = np.concatenate([x.real, x.imag]) if x.imag.any() else x.real
    return (float(parts.min()), float(parts.max())) if np.isfinite(parts).all() else None


def _outside(value: Value, ranges: dict[Value, Interval | None]) -> Iterator[Finding]:
    """Values that are not where the user has said, or where a function needs them."""
    if not value.operands or not (found := ranges[value.operands[0]]):
        return
    if value.operation == "within" and exceeds(found, value.detail):
        yield Finding(
            f"the values lie in {interval_text(found)}, which is not within the interval "
            f"{interval_text(value.detail)}; widen it",
            value.at,
        )
    domain = value.detail.domain if value.operation == "function" else None
    if domain and exceeds(found, domain):
        yield Finding(f"{expansion.outside(value.detail, found)}; widen the domain", value.at)
