"""A program as a graph of HE operations, in which no operation is recorded twice."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ringsmith._base.locations import Location
from ringsmith._he.slots import Slots
from ringsmith._he.types import Type

Operation = Literal[
    "input",  # detail: the argument's position
    "constant",  # detail: a Constant
    "lift",  # a BFV or BGV plaintext, as a factor for a ciphertext
    "message",  # the same, as a term
    "add",
    "subtract",
    "negate",
    "multiply",
    "times",  # detail: an integer factor
    "plus",  # detail: an integer term for the first part
    "relinearize",
    "galois",  # detail: the element
    "divide",  # by the last prime
    "drop",  # the limbs beyond those of the type
    "matrix",  # operands: the vector and its diagonals; detail: baby elements, giant elements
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
    extended: bool  # whether the special limbs follow those

    @staticmethod
    def of(values: Slots, scale: float, limbs: int | None, *, extended: bool = False) -> Constant:
        little = values.astype(values.dtype.newbyteorder("<"))
        return Constant(little.tobytes(), little.dtype.str, values.shape, scale, limbs, extended)

    @property
    def values(self) -> Slots:
        return np.frombuffer(self.data, self.dtype).reshape(self.shape)


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    index: int  # later than its operands'
    operation: Operation
    operands: tuple[Node, ...]
    detail: Any
    type: Type
    noise: float  # as `noise` defines it
    depth: int  # the most products of ciphertexts on a path to here
    at: Location | None  # the user's line that first asked for it


Key = tuple[Operation, tuple[Node, ...], Hashable, Type]


def needed(results: Iterable[Node]) -> list[Node]:
    """The nodes that the results depend on, each after its operands."""
    found = set(results)
    pending = list(found)
    while pending:
        fresh = set(pending.pop().operands) - found
        found |= fresh
        pending += fresh
    return sorted(found, key=lambda node: node.index)
