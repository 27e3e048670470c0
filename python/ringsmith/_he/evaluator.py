"""SEAL's operations on ciphertexts, recorded in a graph with their types and noise.

An operation inserts no other: its caller has made the operands' levels and scales agree.
"""

from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np

from ringsmith._base.errors import CompileError
from ringsmith._base.locations import Location
from ringsmith._he import noise
from ringsmith._he.graph import Constant, Diagonals, Node, NodeKey, Operation
from ringsmith._he.slots import Slots
from ringsmith._he.types import Context, Type, product_type, rescaled_type
from ringsmith._schemes import rlwe


class Evaluator:
    def __init__(self, context: Context, locate: Callable[[], Location | None]) -> None:
        self.context = context
        self._locate = locate
        self._nodes: dict[NodeKey, Node] = {}

    def input(self, position: int, kind: Type) -> Node:
        log_noise = noise.rounding(self.context) if kind.parts > 1 else noise.NONE
        return self._record("input", (), kind, log_noise, position)

    def constant(self, values: Slots, limbs: int, scale: float = 1.0, *, lifted: bool) -> Node:
        """A plaintext: in evaluation form with these limbs if `lifted`, else stored as an input."""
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
        log_noise = noise.total(a.noise, b.noise)
        if subtract:
            return self._record("subtract", (a, b), kind, log_noise)
        return self._record("add", _commuted(a, b), kind, log_noise)

    def negate(self, a: Node) -> Node:
        return self._record("negate", (a,), a.type, a.noise)

    def multiply(self, a: Node, b: Node) -> Node:
        """Multiply two ciphertexts of two parts, or any ciphertext and a plaintext."""
        a, b = _commuted(a, b)
        kind = product_type(a.type, b.type)
        if b.type.parts == 1:
            log_noise = noise.times_plaintext(self.context, a.noise)
        else:
            log_noise = noise.product(self.context, a.noise, b.noise)
        return self._record("multiply", (a, b), kind, log_noise)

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
        log_noise = self._switched(a.type, a.noise, "a product of ciphertexts")
        return self._record("relinearize", (a,), replace(a.type, parts=2), log_noise)

    def galois(self, a: Node, element: int) -> Node:
        log_noise = self._switched(a.type, a.noise, "a rotation")
        return self._record("galois", (a,), a.type, log_noise, element)

    def rescale(self, a: Node) -> Node:
        """Divide by the last prime. BFV and BGV call this modulus switching."""
        return self._record("divide", (a,), rescaled_type(a.type), noise.rescaled(a.type, a.noise))

    def level_reduce(self, a: Node, limbs: int) -> Node:
        """Drop the limbs beyond the first `limbs`, which keeps the scale."""
        if limbs == a.type.limbs:
            return a
        return self._record("drop", (a,), replace(a.type, limbs=limbs), a.noise)

    def matrix(self, a: Node, diagonals: Diagonals, scale: float) -> Node:
        """sum over giant steps g of rot_g(sum over baby steps b of diagonal[g, b] rot_b(a))."""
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
        log_noise = noise.times(term, int(np.count_nonzero(diagonals.values.any(axis=-1))))
        kind = product_type(a.type, plain)
        return self._record("matrix", operands, kind, log_noise, elements)

    def _switched(self, kind: Type, log_noise: float, what: str) -> float:
        if not self.context.special_moduli:
            width = max(self.context.moduli).bit_length()
            raise CompileError(
                f"{what} switches keys, which needs a special prime; "
                f"give the context special_bits=[{width}]"
            )
        return noise.switched(kind, log_noise)

    def _record(
        self,
        operation: Operation,
        operands: tuple[Node, ...],
        kind: Type,
        log_noise: float,
        detail: Hashable = None,
    ) -> Node:
        key = operation, operands, detail, kind
        if key not in self._nodes:
            depth = max((operand.depth for operand in operands), default=0)
            depth += operation == "multiply" and operands[1].type.parts > 1
            self._nodes[key] = Node(
                len(self._nodes),
                operation,
                operands,
                detail,
                kind,
                log_noise,
                depth,
                self._locate(),
            )
        return self._nodes[key]


def _commuted(a: Node, b: Node) -> tuple[Node, Node]:
    """The operands in a fixed order, so that a b and b a share a node. A plaintext is second."""
    first, second = sorted((a, b), key=lambda node: (node.type.parts == 1, node.index))
    return first, second
