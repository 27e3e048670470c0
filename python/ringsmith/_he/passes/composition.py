"""Keeps one approximation from magnifying the error of another.

In 1 / (1 + exp(-x)), an error of 10^-4 of the exponential's largest value is most of the result.
So smooth functions that are nested, and depend on one value alone, become a single function, which
also takes fewer levels. Where that cannot be, as in a softmax, a function whose small values are
magnified gets an error relative to each value.
"""

from collections import Counter
from dataclasses import dataclass

from ringsmith._he import clear
from ringsmith._he.graph import needed
from ringsmith._he.recording import Function, Recording, Value
from ringsmith._he.slots import Slots

_ARITHMETIC = frozenset({"add", "subtract", "multiply", "negate", "multiply_integer"})
_WITH_CONSTANTS = frozenset({"add_constant", "subtract_constant", "multiply_constant"})


@dataclass(frozen=True, eq=False)
class Composite(Function):
    """Stands for some steps of a recording, which are kept in case no polynomial fits it."""

    steps: tuple[Value, ...] = ()  # The first is the operand, and the last the result.


def composed(recording: Recording) -> Recording:
    if not any(map(is_smooth, recording.values)):
        return recording
    sources, magnified = _sources_of_nested(recording), _magnified(recording)
    new: dict[Value, Value] = {}

    def rule(value: Value, operands: list[Value]) -> Value | None:
        new.update(zip(value.operands, operands, strict=True))
        if value not in sources and value not in magnified:
            return None
        source = sources.get(value) or value.operands[0]
        steps = (source, *needed([value], known={source}))
        return new[source].then("function", _composite(steps, relative=value in magnified))

    return recording.rewritten(rule)


def is_smooth(value: Value) -> bool:
    """Whether it is a smooth function whose error the compiler may choose."""
    return value.operation == "function" and value.detail.approximator is not None


def _sources_of_nested(recording: Recording) -> dict[Value, Value]:
    """Each function of a function, with the earliest value on which alone it depends.

    A product that is the only use of one counts too, since that is how a quotient is recorded.
    Further arithmetic stays as it is, for it may refine the result, as Newton's method does.
    """
    sources: dict[Value, Value] = {}
    nesting: Counter[Value] = Counter()
    found = {}
    for value in recording.values:
        own = {sources.get(x, x) for x in value.operands}
        if len(own) > 1 or not _is_pointwise(value):
            continue
        (sources[value],) = own
        nesting[value] = max(nesting[x] for x in value.operands) + is_smooth(value)
        is_quotient = value.operation == "multiply" and any(
            is_smooth(x) and x in found and recording.uses[x] == 1 for x in value.operands
        )
        if is_quotient or (is_smooth(value) and nesting[value] > 1):
            found[value] = sources[value]
    return found


def _is_pointwise(value: Value) -> bool:
    """Whether it is the same smooth, real function in every slot."""
    if value.operation in _WITH_CONSTANTS:
        return not value.detail.shape and not value.detail.values.imag
    return value.operation in _ARITHMETIC or is_smooth(value)


def _magnified(recording: Recording) -> set[Value]:
    """The smooth functions that lead to a pole, or that have one and lead to a product."""
    to_pole: set[Value] = set()
    to_product: set[Value] = set()
    found = set()
    for value in reversed(recording.values):
        if is_smooth(value):
            if value in to_pole or (value.detail.has_pole and value in to_product):
                found.add(value)
            if value.detail.has_pole:
                to_pole.update(value.operands)
            continue
        if value in to_pole:
            to_pole.update(value.operands)
        if value in to_product or value.operation == "multiply":
            to_product.update(value.operands)
    return found


def _composite(steps: tuple[Value, ...], *, relative: bool) -> Composite:
    def exactly(x: Slots) -> Slots:
        known = {steps[0]: x}
        for step in steps[1:]:
            known[step] = clear.computed(step, *(known[operand] for operand in step.operands))
        return known[steps[-1]]

    outer = next(filter(is_smooth, reversed(steps))).detail
    function = outer.approximator(outer.name, exactly, relative=relative)
    return Composite(**vars(function), steps=steps)
