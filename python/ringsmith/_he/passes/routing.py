"""Makes each rotation from those for which a client has keys.

Rotations compose as their Galois elements multiply, so the fewest that make up another are a
shortest path among the odd numbers modulo 2N. It runs after `folding`, which sees more in a whole
matrix or sum than in its pieces.
"""

import functools
import operator
from collections.abc import Collection, Iterable

import numpy as np

from ringsmith._base import locations
from ringsmith._base.errors import CompileError
from ringsmith._he import clear, embedding
from ringsmith._he.graph import Diagonals
from ringsmith._he.interface import key_name
from ringsmith._he.recording import Recording, Value
from ringsmith._he.types import Context


def routed(recording: Recording, elements: Collection[int]) -> Recording:
    """The same program, with no rotation but by these Galois elements."""
    router = _Router(recording.context, elements)

    def rule(value: Value, operands: list[Value]) -> Value | None:
        with locations.at(value.at):
            match value.operation:
                case "galois":
                    return router.moved(operands[0], value.detail)
                case "sum":
                    return router.window_sum(operands[0], value.detail)
                case "matrix":
                    return router.product(operands[0], value.detail)
        return None

    return recording.rewritten(rule)


class _Router:
    def __init__(self, context: Context, elements: Collection[int]) -> None:
        self._context, self._order = context, 2 * context.n
        self._keys = sorted(g for g in elements if g % 2)
        # By element: how many keys lead there, and the last of them.
        self._lengths = np.full(self._order, np.inf)
        self._last = np.zeros(self._order, int)
        self._lengths[1], frontier = 0, np.array([1])
        while frontier.size and self._keys:
            reached = np.outer(frontier, self._keys).ravel() % self._order
            found, places = np.unique(reached, return_index=True)
            is_new = self._lengths[found] == np.inf
            self._lengths[found[is_new]] = self._lengths[frontier[0]] + 1
            self._last[found[is_new]] = np.take(self._keys, places[is_new] % len(self._keys))
            frontier = found[is_new]

    def moved(self, x: Value, element: int) -> Value:
        for key in self._path(element):
            x = x.then("galois", key)
        return x

    def window_sum(self, x: Value, width: int) -> Value | None:
        """By halving the width, as without a list of keys, or else by doubling up to it."""
        halving: list[int] = []
        clear.window(None, width, lambda *_: None, lambda _, steps: halving.append(steps))
        if all(self._element(steps) in self._keys for steps in halving):
            return None
        total = None
        for bit in range(width.bit_length()):
            element = self._element(1 << bit)
            if width >> bit & 1:
                total = x + self.moved(total, element) if total else x
            if width >> bit > 1:
                x = x + self.moved(x, element)
        return total

    def product(self, x: Value, matrix: Diagonals) -> Value | None:
        """Each baby step starts from another, and each giant step's sum joins another's."""
        babies, giants = matrix.elements(self._context.n)
        if {*babies, *giants} <= {1, *self._keys}:
            return None
        rotations = {1: x}
        for element, source in self._tree(babies):
            rotations[element] = self.moved(rotations[source], self._over(element, source))
        terms: dict[int, list[Value]] = {1: []}
        for giant, row in zip(giants, matrix.values, strict=True):
            terms[giant] = [
                rotations[baby] * np.resize(diagonal, self._context.slots)
                for baby, diagonal in zip(babies, row, strict=True)
                if diagonal.any()
            ]
        for element, target in reversed(self._tree(giants)):
            if terms[element]:
                terms[target].append(self.moved(_sum(terms[element]), self._over(element, target)))
        return _sum(terms[1]) if terms[1] else x * 0

    def _tree(self, elements: Iterable[int]) -> list[tuple[int, int]]:
        """Each element with the earlier one, or 1, that is nearest to it: Prim's algorithm."""
        nearest = dict.fromkeys(set(elements) - {1}, 1)
        tree = []

        def length(element: int, source: int) -> float:
            return float(self._lengths[self._over(element, source)])

        while nearest:
            new = min(sorted(nearest), key=lambda g: length(g, nearest[g]))
            tree.append((new, nearest.pop(new)))
            nearest = {g: new if length(g, new) < length(g, h) else h for g, h in nearest.items()}
        return tree

    def _path(self, element: int) -> list[int]:
        """SEAL's own choice if it is as short as any, which gives SEAL's bits in manual mode."""
        if self._lengths[element] == np.inf:
            raise CompileError(
                f"the keys have no {key_name(self._context, element)}, and no series of theirs "
                "makes it; have the client make that key, or its library's default set"
            )
        seals = self._non_adjacent_form(element)
        if len(seals) == self._lengths[element] and set(seals) <= set(self._keys):
            return seals
        path = []
        while element != 1:
            path.append(int(self._last[element]))
            element = self._over(element, path[-1])
        return path

    def _non_adjacent_form(self, element: int) -> list[int]:
        """Rotations by signed powers of two, the least first."""
        context = self._context
        steps, conjugates = embedding.motion(context.n, element, context.conventions.generator)
        path, power = [self._order - 1] * conjugates, 1
        while steps:
            digit = (2 - steps % 4) * (steps % 2)
            path += [self._element(digit * power)] * abs(digit)
            steps, power = (steps - digit) // 2, 2 * power
        return path

    def _element(self, steps: int) -> int:
        return pow(self._context.conventions.generator, steps, self._order)

    def _over(self, element: int, other: int) -> int:
        return element * pow(other, -1, self._order) % self._order


def _sum(terms: list[Value]) -> Value:
    return functools.reduce(operator.add, terms)
