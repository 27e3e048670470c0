"""A program as a graph of HE operations, in which no operation is recorded twice."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ringsmith._base.locations import Location
from ringsmith._he import noise
from ringsmith._he.slots import Slots
from ringsmith._he.types import Context, Type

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
    "divide",  # rescaling or modulus switching: a division by the last prime
    "drop",  # level reduction: drops the limbs beyond those of the type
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
    extended: bool  # whether it has the special limbs too

    @staticmethod
    def of(values: Slots, scale: float, limbs: int | None, *, extended: bool = False) -> Constant:
        little = values.astype(values.dtype.newbyteorder("<"))
        return Constant(little.tobytes(), little.dtype.str, values.shape, scale, limbs, extended)

    @property
    def values(self) -> Slots:
        return np.frombuffer(self.data, self.dtype).reshape(self.shape)


@dataclass(frozen=True)
class Diagonals:
    """A matrix, for a product by baby steps and giant steps. Each step is a rotation."""

    babies: list[int]
    giants: list[int]
    values: Slots  # [giant, baby, slot of a block]


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    index: int  # greater than its operands' indices
    operation: Operation
    operands: tuple[Node, ...]
    detail: Any
    type: Type
    noise: float  # as `noise` defines it
    depth: int  # the most products of ciphertexts on a path to here
    at: Location | None  # the user's line that first asked for it


NodeKey = tuple[Operation, tuple[Node, ...], Hashable, Type]


@dataclass(frozen=True)
class Circuit:
    """A traced function: the graph from its arguments to its results."""

    name: str
    context: Context
    inputs: list[Type]
    results: list[Node]
    packed: bool  # whether the function returned a tuple or list, even of one

    @functools.cached_property
    def nodes(self) -> list[Node]:
        return needed(self.results)

    @property
    def noise_budget(self) -> float | None:
        """The bits that the estimate leaves to the noisiest result of BFV or BGV."""
        if self.context.scheme == "ckks":
            return None
        return min(noise.budget(node.type, node.noise) for node in self.results)


def needed(results: Iterable[Node]) -> list[Node]:
    """The nodes that the results depend on, each after its operands."""
    found = set(results)
    pending = list(found)
    while pending:
        fresh = set(pending.pop().operands) - found
        found |= fresh
        pending += fresh
    return sorted(found, key=lambda node: node.index)
