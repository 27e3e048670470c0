"""A program as a graph of SEAL's operations, each with its level and its scale."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeVar

import numpy as np

from ringsmith._base.locations import Location
from ringsmith._he.slots import Slots
from ringsmith._he.types import Context, Type, level_of

# `inspect --json` counts operations by these names, so they stay as they are.
Operation = Literal[
    "input",  # detail: the argument's position
    "constant",  # detail: a Constant
    "lift",  # a BFV or BGV plaintext, as a factor for a ciphertext
    "message",  # a BFV or BGV plaintext, as a term for a ciphertext
    "add",
    "subtract",
    "negate",
    "multiply",
    "times",  # detail: an integer factor
    "plus",  # detail: an integer term for the first part
    "relinearize",
    "galois",  # detail: the element
    "divide",  # rescaling or modulus switching: a division down to the type's level
    "drop",  # level reduction: drops the limbs that the type lacks
    "matrix",  # operands: the vector and its diagonals; detail: Diagonals
    "bootstrap",  # detail: a Bootstrap, which is a Call
    "mod_raise",  # from level 1 to the top, then as "matrix" with only baby steps, then "divide"
    "stack",  # ciphertexts of one type as a batch, which later operations treat alike
    "take",  # one ciphertext of a batch; detail: its position
    "enter",  # passes a value into a subroutine, unchanged; detail: a Use
    "leave",  # passes a result out of it; detail: the same Use
    "call",  # what `calls.outlined` makes of all between those two; detail: a Call
]


@dataclass(frozen=True)
class Constant:
    """Slot values that are known while tracing, as an array [..., slots].

    A last axis that is shorter than the slots is repeated, and one number has no axis.
    """

    data: bytes
    dtype: str
    shape: tuple[int, ...]
    scale: float
    limbs: int | None  # of its evaluation form; None keeps the form of a BFV or BGV plaintext
    extended: bool  # whether it has the special limbs too
    degree: int | None = None  # of its operand, if that is less than N

    @staticmethod
    def of(values: Slots, scale: float = 1.0, limbs: int | None = None) -> Constant:
        little = values.astype(values.dtype.newbyteorder("<"))
        return Constant(little.tobytes(), little.dtype.str, values.shape, scale, limbs, False)

    @property
    def values(self) -> Slots:
        return np.frombuffer(self.data, self.dtype).reshape(self.shape)


@dataclass(frozen=True)
class Diagonals:
    """A matrix, for a product by baby steps and giant steps. Each step is a rotation."""

    babies: tuple[int, ...]
    giants: tuple[int, ...]
    constant: Constant  # [giant, baby, slot of a period], in the context's order of slots
    generator: int  # whose powers the steps are
    block: int | None = None  # the slots that each vector has, for a user's `@`
    block_is_stated: bool = False  # by the user, and not inferred from the matrix's shape

    @property
    def values(self) -> Slots:
        return self.constant.values

    def elements(self, n: int) -> list[list[int]]:
        """The Galois elements of the baby steps, and those of the giant steps."""
        return [
            [pow(self.generator, k, 2 * n) for k in steps] for steps in (self.babies, self.giants)
        ]


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    index: int  # greater than its operands' indices
    operation: Operation
    operands: tuple[Node, ...]
    detail: Any
    type: Type
    meant: float  # the factor of a CKKS "times" or the term of a "plus", before any rounding
    due: bool  # whether it is a CKKS product that awaits its rescaling
    depth: int  # the most products of ciphertexts on a path to here
    at: Location | None  # the user's line that first asked for it

    @property
    def level(self) -> int:
        """The place in the chain after any rescaling that is due."""
        return level_of(self.type) - self.due


@dataclass(frozen=True, eq=False)
class Circuit:
    """The graph from a function's arguments to its results."""

    name: str
    context: Context
    inputs: list[Type]
    results: list[Node]
    packed: bool  # whether the function returned a tuple or list, even of one

    @functools.cached_property
    def nodes(self) -> list[Node]:
        return needed(self.results)

    @functools.cached_property
    def hoisted(self) -> set[Node]:
        """The rotations that share a ModUp. That changes the bits, so manual mode has none."""
        rotations = [node for node in self.nodes if node.operation == "galois"]
        counts = Counter(node.operands for node in rotations)
        return {node for node in rotations if counts[node.operands] > 1 and not self.context.manual}


@dataclass(frozen=True, eq=False)
class Use:
    """One time that a subroutine ran while a program was traced."""

    name: str


@dataclass(frozen=True)
class Call:
    """The detail of any node that is a result of another circuit, whose inputs are its operands.

    A circuit is lowered once, however many nodes call it.
    """

    circuit: Circuit
    result: int = 0


def with_callees(nodes: Iterable[Node]) -> Iterator[tuple[Node, Location | None]]:
    """The nodes and their lines. A callee's nodes stand in place of its first call, on its line."""
    seen = set()
    for node in nodes:
        if not isinstance(node.detail, Call):
            yield node, node.at
        elif node.detail.circuit not in seen:
            seen.add(node.detail.circuit)
            yield from ((inner, node.at) for inner, _ in with_callees(node.detail.circuit.nodes))


class _Vertex(Protocol):
    @property
    def index(self) -> int: ...
    @property
    def operands(self) -> Sequence[Any]: ...


_AnyVertex = TypeVar("_AnyVertex", bound=_Vertex)


def needed(results: Iterable[_AnyVertex], known: Container[_AnyVertex] = ()) -> list[_AnyVertex]:
    """What the results depend on, each after its operands, as far back as the `known` vertices."""
    found = {result for result in results if result not in known}
    pending = list(found)
    while pending:
        fresh = {x for x in pending.pop().operands if x not in found and x not in known}
        found |= fresh
        pending += fresh
    return sorted(found, key=lambda vertex: vertex.index)
