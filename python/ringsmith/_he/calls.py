"""Turns each use of a subroutine into a call, and lowers calls.

The passes see a subroutine's operations in their place, between "enter" and "leave", so intervals,
errors, noise and keys are those of each use. Only lowering sets them apart. Uses that then turn out
to record the same `poly` operations are one function.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from ringsmith._he.graph import Call, Circuit, Node, Use, needed
from ringsmith._poly.values import Poly


def outlined(circuit: Circuit) -> Circuit:
    """The same circuit, with a "call" for each "leave"."""
    if not any(node.operation == "leave" for node in circuit.nodes):
        return circuit
    return replace(circuit, results=_Outliner(circuit).rebuilt(circuit.results))


class _Outliner:
    """Copies the graph in order, so a use is outlined after the uses inside it."""

    def __init__(self, circuit: Circuit) -> None:
        self._circuit = circuit
        self._leaves: defaultdict[Use, list[Node]] = defaultdict(list)
        for node in circuit.nodes:
            if node.operation == "leave":
                self._leaves[node.detail].append(node)
        self._new: dict[Node, Node] = {}
        self._indices = itertools.count()
        self._entered: dict[Node, set[Use]] = {}  # the uses that each new node is inside

    def rebuilt(self, nodes: Sequence[Node]) -> list[Node]:
        for node in needed(nodes, known=self._new):
            if node in self._new:
                continue
            if node.operation == "leave":
                self._outline(node.detail)
            else:
                self._add(node, replace(node, operands=tuple(self._new[x] for x in node.operands)))
        return [self._new[node] for node in nodes]

    def _add(self, old: Node, new: Node) -> None:
        new = self._new[old] = replace(new, index=next(self._indices))
        own = [new.detail] if new.operation == "enter" else []
        self._entered[new] = set(own).union(*(self._entered[x] for x in new.operands))

    def _outline(self, use: Use) -> None:
        leaves = self._leaves[use]
        results = self.rebuilt([leave.operands[0] for leave in leaves])
        arguments, inner = self._inside(use, results)
        types = [argument.type for argument in arguments]
        callee = replace(self._circuit, name=use.name, inputs=types, results=inner, packed=True)
        for position, leave in enumerate(leaves):
            call = Call(callee, position)
            self._add(leave, replace(leave, operation="call", operands=arguments, detail=call))

    def _inside(self, use: Use, results: Sequence[Node]) -> tuple[tuple[Node, ...], list[Node]]:
        """What the results take from outside the use, and the results again, from inputs."""
        found, pending = set(results), list(results)
        while pending:
            node = pending.pop()
            if not self._is_argument(node, use):
                pending += (fresh := set(node.operands) - found)
                found |= fresh
        arguments: list[Node] = []
        copies: dict[Node, Node] = {}
        for node in sorted(found, key=lambda each: each.index):
            if self._is_argument(node, use):
                copies[node] = replace(node, operation="input", operands=(), detail=len(arguments))
                arguments.append(node.operands[0] if node.detail is use else node)
            else:
                copies[node] = replace(node, operands=tuple(copies[x] for x in node.operands))
        return tuple(arguments), [copies[result] for result in results]

    def _is_argument(self, node: Node, use: Use) -> bool:
        """A constant goes inside, where it is read as it is stored."""
        return node.detail is use or (
            use not in self._entered[node] and node.operation != "constant"
        )


class Callees:
    """Lowers each circuit that a program calls once. `lower` writes one, given its inputs."""

    def __init__(self, lower: Callable[[Circuit, Sequence[Poly]], list[Poly]]) -> None:
        self.lower = lower
        self._results: dict[object, list[Poly]] = {}

    def result(self, node: Node, *operands: Poly) -> Poly:
        """The value of a node whose detail is a Call."""
        circuit, position = node.detail.circuit, node.detail.result
        if (circuit, node.operands) not in self._results:
            # A plaintext input has no axis of parts.
            inputs = [x if len(x) > 1 else x[0] for x in operands]
            self._results[circuit, node.operands] = self.lower(circuit, inputs)
        result: Poly = self._results[circuit, node.operands][position]
        return result
