"""Replaces each function by its sums and products.

It runs before any level is counted, since an approximation's degree depends on its operand's
interval, and all that follows depends on the degree.
"""

import contextlib
from typing import NamedTuple

import numpy as np

from ringsmith._base import locations
from ringsmith._base.errors import CompileError
from ringsmith._he.interval import exceeds, interval_text
from ringsmith._he.passes import composition
from ringsmith._he.passes.findings import Finding
from ringsmith._he.passes.intervals import Intervals
from ringsmith._he.recording import Function, Recording, Value
from ringsmith._he.types import Interval

_CLAIM_SLACK = 1e-3  # the share of its size by which an approximation may miss a true `within`


class Expansion(NamedTuple):
    recording: Recording  # of sums and products
    findings: list[Finding]
    composed: Recording  # which still has the functions
    images: dict[Value, Value]  # what each of those has become


def expanded(recording: Recording) -> Expansion:
    composed, expander = composition.composed(recording), _Expander()
    return Expansion(
        composed.rewritten(expander.rule), expander.findings, composed, expander.images
    )


class _Expander:
    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self.images: dict[Value, Value] = {}
        self._intervals = Intervals()

    def rule(self, value: Value, operands: list[Value]) -> Value | None:
        if value.operation == "within":
            self._check_claim(value, operands[0])
        if value.operation != "function":
            return None
        if isinstance(value.detail, composition.Composite):
            self.images[value] = self._composite(value, operands[0])
        else:
            self.images[value] = self._function(value, operands)
        return self.images[value]

    def _check_claim(self, value: Value, x: Value) -> None:
        """A mask or a matrix leaves zeros in some slots, which their user may forget."""
        if not (bounds := self._intervals.bounds(x)):
            return
        low, high = np.broadcast_arrays(bounds.low, bounds.high)
        slack = _CLAIM_SLACK * max(map(abs, value.detail))
        refuted = (high < value.detail[0] - slack) | (low > value.detail[1] + slack)
        if refuted.any():
            slot = int(refuted.argmax())
            found, claimed = map(interval_text, [(low.flat[slot], high.flat[slot]), value.detail])
            message = (
                f"slot {slot} lies in {found}, so it cannot be within {claimed}; "
                "give every slot a value inside that interval"
            )
            self.findings.append(Finding(message, value.at))

    def _function(self, value: Value, operands: list[Value]) -> Value:
        function: Function = value.detail
        known = [self._intervals.of(operand) for operand in operands]
        if function.domain and known[0] and exceeds(known[0], function.domain):
            message = (
                f"{outside(function, known[0])}; widen the domain or, if the values stay "
                "inside it, say so by .within(low, high)"
            )
            self.findings.append(Finding(message, value.at))
        with locations.at(value.at):
            return function.expand(*operands, *known)

    def _composite(self, value: Value, x: Value) -> Value:
        """If no polynomial fits the whole, each step is expanded, or refused, by itself."""
        with contextlib.suppress(CompileError):
            return self._function(value, [x])
        source, *steps = value.detail.steps
        new = {source: x}
        for step in steps:
            x.recorder.at, operands = step.at, [new[operand] for operand in step.operands]
            if step.operation == "function":
                new[step] = self._function(step, operands)
            else:
                new[step] = x.recorder.record(step.operation, operands, step.detail)
        return new[steps[-1]]


def outside(function: Function, interval: Interval) -> str:
    return (
        f"{function.name} holds only on {interval_text(function.domain or interval)}, "
        f"but its operand's interval is {interval_text(interval)}"
    )
