"""Turns each use of a subroutine into a call, and lowers calls.

The passes see a subroutine's operations in their place, between "enter" and "leave", so intervals,
errors, noise and keys are those of each use. Only lowering sets them apart. Equal uses are lowered
once, and those that differ only in their constants still become one `poly` function.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace

from ringsmith._he.graph import Call, Circuit, Node, Use, needed
from ringsmith._poly import values
from ringsmith._poly.values import Poly


def outlined(circuit: Circuit) -> Circuit:
    """The same circuit, with a "call" for each "leave"."""
    if not any(node.operation == "leave" for node in circuit.nodes):
        return circuit
    return replace(circuit, results=_Outliner(circuit).rebuilt(circuit.results))


def in_steps(circuit: Circuit, steps: Mapping[Node, str]) -> Circuit:
    """The same circuit as a row of named calls. Each makes one of these nodes from earlier ones.

    What two steps both need is computed in each. The results must be among the steps.
    """
    new = {node: node for node in circuit.nodes if node.operation == "input"}
    for end in filter(steps.__contains__, circuit.nodes):
        inner = needed([end], known=new)
        given = dict.fromkeys(x for node in inner for x in node.operands if x in new)
        copies = {
            x: replace(x, operation="input", operands=(), detail=i) for i, x in enumerate(given)
        }
        for node in inner:
            copies[node] = replace(node, operands=tuple(copies[x] for x in node.operands))
        callee = Circuit(steps[end], circuit.context, [x.type for x in given], [copies[end]], True)
        operands = tuple(new[x] for x in given)
        new[end] = replace(end, operation="call", operands=operands, detail=Call(callee))
    return replace(circuit, results=[new[node] for node in circuit.results])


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
        self._callees: dict[Hashable, Circuit] = {}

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
        callee = self._callees.setdefault(_structure(callee), callee)
        for position, leave in enumerate(leaves):
            call = Call(callee, position)
            self._add(leave, replace(leave, operation="call", operands=arguments, detail=call))

    def _inside(self, use: Use, results: Sequence[Node]) -> tuple[tuple[Node, ...], list[Node]]:
        """What the results take from outside the use, and the results again, from inputs."""
        inside, pending = set(), list(results)
        while pending:
            if (node := pending.pop()) not in inside and use in self._entered[node]:
                inside.add(node)
                pending += node.operands
        arguments: list[Node] = []
        copies: dict[Node, Node] = {}

        def copy(node: Node) -> Node:
            """A plaintext is copied at its first use, whichever call it was first made for."""
            if node in copies:
                return copies[node]
            # A constant goes inside, where it is read as it is stored.
            if node.detail is use or not (node in inside or node.operation == "constant"):
                new = replace(node, operation="input", operands=(), detail=len(arguments))
                arguments.append(node.operands[0] if node in inside else node)
            else:
                new = replace(node, operands=tuple(map(copy, node.operands)))
            return copies.setdefault(node, replace(new, index=len(copies)))

        for node in sorted(inside, key=lambda each: each.index):
            copy(node)
        inner = list(map(copy, results))
        return tuple(arguments), inner


def _structure(circuit: Circuit) -> Hashable:
    """All that lowering sees of a circuit."""
    nodes = (
        (node.index, node.operation, node.detail, node.type, *(x.index for x in node.operands))
        for node in circuit.nodes
    )
    return circuit.name, *nodes, *(result.index for result in circuit.results)


class Callees:
    """Lowers each circuit that a program calls once. `lower` writes one, given its inputs."""

    def __init__(self, lower: Callable[[Circuit, Sequence[Poly]], list[Poly]]) -> None:
        self.lower = lower
        self._functions: dict[Circuit, Callable[..., list[Poly]]] = {}
        self._results: dict[object, list[Poly]] = {}

    def result(self, node: Node, *operands: Poly) -> Poly:
        """The value of a node whose detail is a Call."""
        circuit, position = node.detail.circuit, node.detail.result
        if (circuit, node.operands) not in self._results:
            # A plaintext input has no axis of parts.
            inputs = [x if len(x) > 1 else x[0] for x in operands]
            if circuit not in self._functions:
                self._functions[circuit] = values.callee(
                    circuit.name, lambda *given: self.lower(circuit, given), inputs[0], inputs
                )
            self._results[circuit, node.operands] = self._functions[circuit](*inputs)
        result: Poly = self._results[circuit, node.operands][position]
        return result
