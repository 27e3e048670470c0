"""Replaces each function by its sums and products.

It runs first, since an approximation's degree depends on its operand's interval, and all that
follows depends on the degree.
"""

from ringsmith._base import locations
from ringsmith._he.passes.findings import Finding
from ringsmith._he.passes.intervals import Intervals
from ringsmith._he.recording import Function, Recording, Value
from ringsmith._he.types import Interval

# An interval may pass a domain by this share of the domain's width, as one with rounded ends does.
_SLACK = 1e-6


def expanded(recording: Recording) -> tuple[Recording, list[Finding]]:
    intervals, findings = Intervals(), []

    def rule(value: Value, operands: list[Value]) -> Value | None:
        if value.operation != "function":
            return None
        function: Function = value.detail
        known = [intervals.of(operand) for operand in operands]
        if function.domain and known[0] and exceeds(known[0], function.domain):
            message = (
                f"{outside(function, known[0])}; widen the domain or, if the values stay "
                "inside it, say so by .within(low, high)"
            )
            findings.append(Finding(message, value.at))
        with locations.at(value.at):
            return function.expand(*operands, *known)

    return recording.rewritten(rule), findings


def exceeds(interval: Interval, limits: Interval) -> bool:
    slack = _SLACK * (limits[1] - limits[0])
    return not limits[0] - slack <= interval[0] <= interval[1] <= limits[1] + slack


def outside(function: Function, interval: Interval) -> str:
    return (
        f"{function.name} holds only on {text(function.domain or interval)}, but its operand's "
        f"interval is {text(interval)}"
    )


def text(interval: Interval) -> str:
    return f"[{interval[0] + 0:.4g}, {interval[1] + 0:.4g}]"
