"""Finds matrices that disagree on how many slots each vector has.

A matrix's block follows from its shape, unless the user states it. A smaller block after a larger
one is sound, since every vector still starts a block. A larger one drops vectors.
"""

from collections.abc import Iterator

from ringsmith._he.passes.findings import Finding
from ringsmith._he.recording import Recording, Value


def disagreements(recording: Recording) -> Iterator[Finding]:
    spacing: dict[Value, int] = {}  # of the vectors in what comes from a matrix
    for value in recording.values:
        blocks = sorted({spacing[x] for x in value.operands if x in spacing})
        if value.operation == "matrix" and value.detail.block:
            own = value.detail.block
            is_free = value.detail.block_is_stated or not blocks or own <= blocks[0]
            blocks = [own] if value.detail.block_is_stated or not blocks else [*blocks, own]
        else:
            is_free = len(blocks) < 2
        if not is_free:
            yield Finding(
                f"the matrices that meet here take blocks of {blocks[0]} and {blocks[1]} slots, so "
                "they disagree on where each vector after the first lies; state one block for "
                f"both, as in matrix @ x.in_blocks({blocks[1]})",
                value.at,
            )
        if blocks:
            spacing[value] = max(blocks)
