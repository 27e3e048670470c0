"""Drops the levels of a bootstrap's result that nothing uses, so that the work has fewer limbs.

It runs once the bootstraps are placed. A result keeps its levels, unless it asks for the lowest.
"""

from ringsmith._he.bootstrapping import Range
from ringsmith._he.passes import levels
from ringsmith._he.recording import Recording, Value
from ringsmith._he.types import chain_of


def variants(recording: Recording) -> list[Recording]:
    """With those levels dropped, and then as it is, since a sum may have to give up a level."""
    chain = chain_of(recording.context)
    bootstraps = [value for value in recording.values if value.operation == "bootstrap"]
    needs = _needs(recording) if bootstraps else {}
    spare = {x: chain.fresh - needs[x] for x in bootstraps if needs[x] < chain.fresh}

    def rule(value: Value, operands: list[Value]) -> Value | None:
        if value not in spare:
            return None
        radius, widest, is_real, _ = value.detail
        return operands[0].then("bootstrap", Range(radius, widest, is_real, spare[value]))

    return [recording.rewritten(rule), recording] if spare else [recording]


def _needs(recording: Recording) -> dict[Value, int]:
    """The lowest level on which each value serves all its uses."""
    floor, level = chain_of(recording.context).floor, levels.Levels()
    needs = {x: level(x) for x in recording.results}
    for value in reversed(recording.values):
        is_end = value.operation in {"bootstrap", "lowest_level"}
        need = floor if is_end else needs[value] + levels.spent(value)
        needs |= {x: max(needs.get(x, floor), need) for x in value.operands}
    return needs
