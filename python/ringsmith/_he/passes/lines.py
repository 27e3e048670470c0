"""Sums up a program by source line, for `simulate` and `inspect`."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ringsmith._base.locations import Location
from ringsmith._he import noise
from ringsmith._he.graph import Call, Circuit, Node
from ringsmith._he.interface import Line, key_name, keys_of
from ringsmith._he.recording import Recording, Value
from ringsmith._he.types import (
    Interval,
    bare,
    chain_of,
    headroom_bits,
    level_of,
    moduli_of,
    scheme_at,
)

Place = tuple[str, int]


@dataclass(frozen=True)
class Measures:
    """What is known of the last value of each line."""

    intervals: Mapping[Place, Interval | None]
    errors: Mapping[Node, float]
    noises: Mapping[Node, noise.Noise]


def last_values(recording: Recording) -> dict[Place, Value]:
    """A line in a loop is described by its last turn."""
    return {_place(value.at): value for value in recording.values if value.at}


def last_nodes(circuit: Circuit) -> dict[Place, Node]:
    """What brings a value to the level of a later use belongs to the line of that use."""
    return {_place(node.at): node for node in circuit.nodes if node.at and node.type.parts > 1}


def summed_up(circuit: Circuit, last: Mapping[Place, Node], measures: Measures) -> list[Line]:
    """`circuit` gives the keys and the cost. A line that was folded into another has no row."""
    cost: Counter[Place] = Counter()
    bootstraps: Counter[Place] = Counter()
    keys: defaultdict[Place, set[int]] = defaultdict(set)
    for node in circuit.nodes:
        if node.at:
            cost[_place(node.at)] += transforms(node)
            keys[_place(node.at)].update(keys_of(node))
            bootstraps[_place(node.at)] += node.operation == "bootstrap"
    return [
        replace(
            _line(place, last[place], sorted(keys[place]), cost[place], measures),
            bootstraps=bootstraps[place],
        )
        for place in measures.intervals
        if place in last
    ]


def transforms(node: Node) -> int:  # noqa: PLR0911
    """About how many NTTs of one limb a node takes, which is where most of the time goes."""
    kind = node.type
    if isinstance(node.detail, Call):
        return sum(map(transforms, node.detail.circuit.nodes))
    if kind.packing:
        return kind.packing.shape[0] * transforms(replace(node, type=bare(kind)))
    if node.operation == "mod_raise":
        return 2 * (kind.limbs + node.operands[1].type.limbs)
    if switches := len(list(keys_of(node))):
        scheme = scheme_at(kind.context, kind.limbs)
        digits, special = len(scheme.digits(moduli_of(kind))), len(scheme.special_moduli)
        giants = sum(map(bool, node.detail.giants)) if node.operation == "matrix" else 0
        mod_ups = giants + (switches > giants)  # The baby steps share one.
        return (mod_ups * digits + giants + 2) * (kind.limbs + special)
    if kind.context.scheme != "bfv":
        if node.operation != "divide":
            return 0
        return kind.parts * len({*moduli_of(kind), *moduli_of(node.operands[0].type)})
    if node.operation != "multiply":
        return 0
    return (
        7 * (2 * kind.limbs + 1) if node.operands[1].type.parts > 1 else 2 * kind.parts * kind.limbs
    )


def _line(place: Place, node: Node, keys: Sequence[int], cost: int, measures: Measures) -> Line:
    kind, interval, error = node.type, measures.intervals[place], measures.errors.get(node)
    context, chain, scale_bits = kind.context, chain_of(kind.context), None
    level = level_of(kind) - (node.due and not context.manual)  # Manual mode rescales when asked.
    if context.scheme == "ckks":
        size = max(map(abs, interval)) if interval else 1
        headroom = headroom_bits(kind) - math.log2(size or 1)
        scale_bits = round(math.log2(kind.scale / chain.divisor(level_of(kind), level)), 2)
    else:
        headroom = noise.budget(kind, measures.noises[node].bits)
    return Line(
        line=f"{Path(place[0]).name}:{place[1]}",
        interval=interval and (_shown(interval[0], 4), _shown(interval[1], 4)),
        limbs=chain.limbs(level),
        scale_bits=scale_bits,
        error=error and _shown(error, 2),
        headroom_bits=round(max(headroom, -1e9), 1),
        keys=[key_name(context, element) for element in keys],
        transforms=cost,
    )


def _shown(x: float, digits: int) -> float:
    """JSON has no infinity."""
    return float(f"{x:.{digits}g}") if abs(x) < 1e299 else math.copysign(1e299, x)


def _place(at: Location) -> Place:
    return at.file, at.line
