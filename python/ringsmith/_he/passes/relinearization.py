"""Moves a graph's relinearizations to where the fewest are needed.

Placement relinearizes as late as it can, which is best for a sum of products, but repeats the work
for a product that goes into several sums. Every path from a product to a use that needs two parts
must meet a relinearization. So the best places are a minimum vertex cut, which a maximum flow
finds. Of several such cuts this takes the latest, where a rescaling may share the work.
"""

from collections.abc import Sequence
from dataclasses import replace

from ringsmith._he.graph import Node, needed
from ringsmith._he.passes import cuts


def placed(results: Sequence[Node]) -> list[Node]:
    """The same results, from a new graph."""
    nodes = needed(results)
    uses = [node.operands[0] for node in nodes if node.operation == "relinearize"]
    cut = cuts.minimum_cut(uses, _three_part_operands)
    new: dict[Node, Node] = {}
    for node in nodes:
        operands = tuple(new[operand] for operand in node.operands)
        if node.operation == "relinearize":
            new[node] = operands[0]
            continue
        parts = (
            max(x.type.parts for x in operands) if _three_part_operands(node) else node.type.parts
        )
        kind = replace(node.type, parts=parts)
        new[node] = replace(node, index=2 * node.index, operands=operands, type=kind)
        if node in cut:
            new[node] = replace(
                node,
                index=2 * node.index + 1,
                operation="relinearize",
                operands=(new[node],),
                detail=None,
                type=replace(kind, parts=2),
            )
    return [new[node] for node in results]


def _three_part_operands(node: Node) -> list[Node]:
    return [operand for operand in node.operands if operand.type.parts == 3]
