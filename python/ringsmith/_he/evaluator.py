"""SEAL's operations on ciphertexts, recorded in a graph with their types and noise.

Each does what it says and no more. Its caller has made the operands' levels and scales agree.
"""

from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np

from ringsmith._base.errors import CompileError
from ringsmith._base.locations import Location
from ringsmith._he import noise
from ringsmith._he.graph import Constant, Diagonals, Node, NodeKey, Operation
from ringsmith._he.slots import Slots
from ringsmith._he.types import Context, Type
from ringsmith._schemes import rlwe


class Evaluator:
    def __init__(self, context: Context, locate: Callable[[], Location | None]) -> None:
        self.context = context
        self._locate = locate
        self._nodes: dict[NodeKey, Node] = {}

    def input(self, position: int, kind: Type) -> Node:
        level = noise.rounding(self.context) if kind.parts > 1 else noise.NONE
        return self._record("input", (), kind, level, position)

    def constant(self, values: Slots, limbs: int, scale: float = 1.0, *, lifted: bool) -> Node:
        """A plaintext that is ready for use if it is `lifted`, and otherwise like an input."""
        constant = Constant.of(values, scale, limbs if lifted else None)
        return self._record(
            "constant", (), Type(self.context, limbs, 1, scale), noise.NONE, constant
        )

    def lift(self, m: Node, limbs: int) -> Node:
        return self._record("lift", (m,), replace(m.type, limbs=limbs), noise.NONE)

    def message(self, m: Node, beside: Type) -> Node:
        return self._record("message", (m,), replace(beside, parts=1), noise.NONE)

    def add(self, a: Node, b: Node, *, subtract: bool = False) -> Node:
        kind = replace(a.type, parts=max(a.type.parts, b.type.parts))
        level = noise.total(a.noise, b.noise)
        if subtract:
            return self._record("subtract", (a, b), kind, level)
        return self._record("add", _commuted(a, b), kind, level)

    def negate(self, a: Node) -> Node:
        return self._record("negate", (a,), a.type, a.noise)

    def multiply(self, a: Node, b: Node) -> Node:
        """Two ciphertexts of two parts, or any ciphertext and a plaintext."""
        a, b = _commuted(a, b)
        kind = replace(
            a.type,
            parts=a.type.parts + b.type.parts - 1,
            scale=a.type.scale * b.type.scale,
            correction_factor=self._unit(a.type.correction_factor * b.type.correction_factor),
        )
        if b.type.parts == 1:
            level = noise.times_plaintext(self.context, a.noise)
        else:
            level = noise.product(self.context, a.noise, b.noise)
        return self._record("multiply", (a, b), kind, level)

    def times(self, a: Node, factor: int, kind: Type | None = None) -> Node:
        """Multiply the residues. `kind` says what that does to the scale or correction factor."""
        if factor == 1 and kind in {None, a.type}:
            return a
        return self._record("times", (a,), kind or a.type, noise.times(a.noise, factor), factor)

    def plus(self, a: Node, term: int) -> Node:
        """Add a constant polynomial, in evaluation form."""
        return self._record("plus", (a,), a.type, a.noise, term) if term else a

    def relinearize(self, a: Node) -> Node:
        if a.type.parts < 3:
            return a
        level = self._switched(a.type, a.noise, "a product of ciphertexts")
        return self._record("relinearize", (a,), replace(a.type, parts=2), level)

    def galois(self, a: Node, element: int) -> Node:
        level = self._switched(a.type, a.noise, "a rotation")
        return self._record("galois", (a,), a.type, level, element)

    def divide(self, a: Node) -> Node:
        """CKKS's rescaling, and the modulus switching of the others."""
        limbs, t = a.type.limbs, self.context.plain_modulus
        q = self.context.moduli[limbs - 1]
        kind = replace(a.type, limbs=limbs - 1)
        if self.context.scheme == "ckks":
            kind = replace(kind, scale=kind.scale / q)
        elif self.context.scheme == "bgv":
            kind = replace(kind, correction_factor=kind.correction_factor * pow(q, -1, t) % t)
        return self._record("divide", (a,), kind, noise.divided(a.type, a.noise))

    def drop(self, a: Node, limbs: int) -> Node:
        if limbs == a.type.limbs:
            return a
        return self._record("drop", (a,), replace(a.type, limbs=limbs), a.noise)

    def matrix(self, a: Node, diagonals: Diagonals, scale: float) -> Node:
        """The sum over g of giant g of the sum over b of diagonal [g, b] times baby b of a."""
        constant = Constant.of(diagonals.values, scale, a.type.limbs, extended=True)
        plain = Type(self.context, a.type.limbs, 1, scale)
        operands = a, self._record("constant", (), plain, noise.NONE, constant)
        elements = tuple(
            tuple(rlwe.rotation_element(self.context.n, k) for k in steps)
            for steps in (diagonals.babies, diagonals.giants)
        )
        term = noise.times_plaintext(
            self.context, self._switched(a.type, a.noise, "a matrix product")
        )
        level = noise.times(term, int(np.count_nonzero(diagonals.values.any(axis=-1))))
        kind = replace(a.type, scale=a.type.scale * scale)
        return self._record("matrix", operands, kind, level, elements)

    def _switched(self, kind: Type, level: float, what: str) -> float:
        if not self.context.special_moduli:
            width = max(self.context.moduli).bit_length()
            raise CompileError(
                f"{what} switches keys, which needs a special prime; "
                f"give the context special_bits=[{width}]"
            )
        return noise.switched(kind, level)

    def _unit(self, factor: int) -> int:
        return factor % self.context.plain_modulus if self.context.plain_modulus else 1

    def _record(
        self,
        operation: Operation,
        operands: tuple[Node, ...],
        kind: Type,
        level: float,
        detail: Hashable = None,
    ) -> Node:
        key = operation, operands, detail, kind
        if key not in self._nodes:
            depth = max((operand.depth for operand in operands), default=0)
            depth += operation == "multiply" and operands[1].type.parts > 1
            self._nodes[key] = Node(
                len(self._nodes), operation, operands, detail, kind, level, depth, self._locate()
            )
        return self._nodes[key]


def _commuted(a: Node, b: Node) -> tuple[Node, Node]:
    """One order for both, so that a b and b a are shared. A plaintext comes second."""
    first, second = sorted((a, b), key=lambda node: (node.type.parts == 1, node.index))
    return first, second
