"""Moves a graph's relinearizations to where the fewest are needed.

Placement relinearizes as late as it can, which is best for a sum of products, but repeats the work
for a product that goes into several sums. Every path from a product to a use that needs two parts
must meet a relinearization. So the best places are a minimum vertex cut, which a maximum flow
finds. Of several such cuts this takes the latest, where a rescaling may share the work.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ringsmith._he.graph import Node, needed

# Flow runs from uses to products. It enters a node at its result, and leaves by its operands.
_Vertex = tuple[Node, str]


def placed(results: Sequence[Node]) -> list[Node]:
    """The same results, from a new graph."""
    nodes = needed(results)
    cut = _minimum_cut([node.operands[0] for node in nodes if node.operation == "relinearize"])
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


def _minimum_cut(uses: Sequence[Node]) -> set[Node]:
    network = _Network()
    for node in uses:
        while network.augment((node, "result")):
            pass
    reached = network.search((node, "result") for node in uses)
    return {
        node for node, side in reached if side == "result" and (node, "operands") not in reached
    }


class _Network:
    """One unit can pass through a node, and any number from a node to its operands."""

    def __init__(self) -> None:
        self._inflow: defaultdict[_Vertex, Counter[_Vertex]] = defaultdict(Counter)

    def augment(self, start: _Vertex) -> bool:
        """Send one more unit to a product, if there is a way."""
        previous = self.search([start])
        vertex = next(reversed(previous))
        if not _is_product(vertex):
            return False
        while before := previous[vertex]:
            self._inflow[vertex][before] += 1
            self._inflow[before][vertex] -= 1
            vertex = before
        return True

    def search(self, starts: Iterable[_Vertex]) -> dict[_Vertex, _Vertex | None]:
        """Map each vertex that more flow can reach to its predecessor, until a product is met."""
        previous: dict[_Vertex, _Vertex | None] = dict.fromkeys(starts)
        pending = deque(previous)
        while pending:
            vertex = pending.popleft()
            for after in self._open_from(vertex):
                if after not in previous:
                    previous[after] = vertex
                    if _is_product(after):
                        return previous
                    pending.append(after)
        return previous

    def _open_from(self, vertex: _Vertex) -> list[_Vertex]:
        node, side = vertex
        back = [source for source, units in self._inflow[vertex].items() if units > 0]
        if side == "operands":
            return [*((operand, "result") for operand in _three_part_operands(node)), *back]
        return back if self._inflow[node, "operands"][vertex] else [(node, "operands"), *back]


def _is_product(vertex: _Vertex) -> bool:
    node, side = vertex
    return side == "operands" and not _three_part_operands(node)
