"""Minimum vertex cuts, which a maximum flow finds."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, Literal, TypeVar

_Item = TypeVar("_Item", bound=Hashable)
# Flow runs against the graph. It enters an item at its result, and leaves by its operands.
_Side = Literal["result", "operands"]


def minimum_cut(
    ends: Sequence[_Item],
    operands: Callable[[_Item], Sequence[_Item]],
    cost: Callable[[_Item], int] = lambda _: 1,
) -> set[_Item]:
    """The cheapest items that meet every path from an item with no operands to one of the ends.

    Of several such sets this is the nearest to the ends.
    """
    network = _Network(operands, cost)
    for item in ends:
        while network.augment((item, "result")):
            pass
    reached = network.search((item, "result") for item in ends)
    return {
        item for item, side in reached if side == "result" and (item, "operands") not in reached
    }


class _Network(Generic[_Item]):
    """An item passes as many units as it costs, and any number go from an item to its operands."""

    def __init__(
        self, operands: Callable[[_Item], Sequence[_Item]], cost: Callable[[_Item], int]
    ) -> None:
        self._operands, self._cost = operands, cost
        self._inflow: defaultdict[tuple[_Item, _Side], Counter[tuple[_Item, _Side]]]
        self._inflow = defaultdict(Counter)

    def augment(self, start: tuple[_Item, _Side]) -> bool:
        """Send more flow to an item with no operands, if there is a way."""
        previous = self.search([start])
        vertex, path = next(reversed(previous)), []
        if not self._is_sink(vertex):
            return False
        while before := previous[vertex]:
            path.append((before, vertex))
            vertex = before
        units = min(room for a, b in path if (room := self._open_from(a)[b]))
        for a, b in path:
            self._inflow[b][a] += units
            self._inflow[a][b] -= units
        return True

    def search(
        self, starts: Iterable[tuple[_Item, _Side]]
    ) -> dict[tuple[_Item, _Side], tuple[_Item, _Side] | None]:
        """Map each vertex that more flow can reach to its predecessor, until a sink is met."""
        previous: dict[tuple[_Item, _Side], tuple[_Item, _Side] | None] = dict.fromkeys(starts)
        pending = deque(previous)
        while pending:
            vertex = pending.popleft()
            for after in self._open_from(vertex):
                if after not in previous:
                    previous[after] = vertex
                    if self._is_sink(after):
                        return previous
                    pending.append(after)
        return previous

    def _open_from(self, vertex: tuple[_Item, _Side]) -> dict[tuple[_Item, _Side], int | None]:
        """Where more flow can go, and how much. None stands for any amount."""
        item, side = vertex
        back = {source: units for source, units in self._inflow[vertex].items() if units > 0}
        if side == "operands":
            return {**{(x, "result"): None for x in self._operands(item)}, **back}
        room = self._cost(item) - self._inflow[item, "operands"][vertex]
        return {(item, "operands"): room, **back} if room else {**back}

    def _is_sink(self, vertex: tuple[_Item, _Side]) -> bool:
        item, side = vertex
        return side == "operands" and not self._operands(item)
