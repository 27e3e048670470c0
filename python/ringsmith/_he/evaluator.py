"""SEAL's operations on ciphertexts, recorded in a graph with their types.

An operation inserts no other: its caller has made the operands' levels and scales agree.
"""

from collections.abc import Hashable
from dataclasses import replace
from fractions import Fraction

from ringsmith._base.errors import CompileError
from ringsmith._base.locations import Location
from ringsmith._he import scales
from ringsmith._he.graph import Constant, Diagonals, Node, Operation
from ringsmith._he.packing import Packing
from ringsmith._he.slots import Slots
from ringsmith._he.types import (
    Context,
    Type,
    bare,
    chain_of,
    level_of,
    on_level,
    product_type,
    rescaled_type,
    row_length,
)


class Evaluator:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.at: Location | None = None  # the line that new nodes come from
        self.nodes: list[Node] = []
        self._known: dict[Hashable, Node] = {}

    def input(self, position: int, kind: Type, *, due: bool = False) -> Node:
        return self.record("input", (), bare(kind), position, due=due)

    def constant(self, values: Slots, limbs: int, scale: float = 1.0, *, lifted: bool) -> Node:
        """A plaintext: in evaluation form with these limbs if `lifted`, else stored as an input."""
        constant = Constant.of(values, scale, limbs if lifted else None)
        return self.record("constant", (), Type(self.context, limbs, 1, scale), constant)

    def lift(self, m: Node, limbs: int) -> Node:
        return self.record("lift", (m,), replace(m.type, limbs=limbs))

    def message(self, m: Node, beside: Type) -> Node:
        return self.record("message", (m,), replace(beside, parts=1))

    def add(self, a: Node, b: Node, *, subtract: bool = False) -> Node:
        kind = replace(a.type, parts=max(a.type.parts, b.type.parts))
        if subtract:
            return self.record("subtract", (a, b), kind)
        return self.record("add", _commuted(a, b), kind)

    def negate(self, a: Node) -> Node:
        return self.record("negate", (a,), a.type)

    def multiply(self, a: Node, b: Node, *, due: bool = True) -> Node:
        """Multiply two ciphertexts of two parts, or any ciphertext and a plaintext."""
        a, b = _commuted(a, b)
        return self.record("multiply", (a, b), product_type(a.type, b.type), due=due)

    def times(
        self,
        a: Node,
        factor: int,
        kind: Type | None = None,
        *,
        meant: float = 1.0,
        due: bool | None = None,
    ) -> Node:
        """Multiply the residues. `kind` says what that does to the scale or correction factor."""
        kind = kind or a.type
        if (
            factor == 1
            and kind == a.type
            and scales.exact(kind.scale) == scales.exact(a.type.scale)
        ):
            return a
        return self.record("times", (a,), kind, factor, meant=meant, due=due)

    def relabel(self, a: Node, factor: Fraction) -> Node:
        """Multiply CKKS values by dividing their scale. No residue changes."""
        scale = scales.Scale(scales.exact(a.type.scale) / factor)
        return self.times(a, 1, replace(a.type, scale=scale), meant=float(factor))

    def plus(self, a: Node, term: int, meant: float = 0.0) -> Node:
        """Add a constant polynomial, in evaluation form."""
        return self.record("plus", (a,), a.type, term, meant=meant) if term or meant else a

    def relinearize(self, a: Node) -> Node:
        if a.type.parts < 3:
            return a
        self._require_special_prime(
            "a product of ciphertexts", ", or keep its three parts by manual=True"
        )
        return self.record("relinearize", (a,), replace(a.type, parts=2))

    def galois(self, a: Node, element: int) -> Node:
        self._require_special_prime("a rotation")
        return self.record("galois", (a,), a.type, element)

    def rescale(self, a: Node, level: int | None = None) -> Node:
        """Divide down to a level, by default the next. BFV and BGV call this modulus switching."""
        kind = rescaled_type(a.type, level or level_of(a.type) - 1)
        return self.record("divide", (a,), kind, due=False)

    def level_reduce(self, a: Node, level: int) -> Node:
        """Drop limbs, which keeps the scale. The level must have no prime that `a` lacks."""
        if level == level_of(a.type):
            return a
        if not chain_of(self.context).holds(level_of(a.type), level):
            raise AssertionError(f"dropping limbs does not lead to level {level}")
        return self.record("drop", (a,), on_level(a.type, level))

    def matrix(self, a: Node, diagonals: Diagonals, scale: float) -> Node:
        """sum over giant steps g of rot_g(sum over baby steps b of diagonal[g, b] rot_b(a))."""
        self._require_special_prime("a matrix product")
        m = self._diagonals(diagonals, a.type.limbs, scale)
        return self.record("matrix", (a, m), product_type(a.type, m.type), diagonals, due=True)

    def mod_raise(self, a: Node, diagonals: Diagonals, scale: float) -> Node:
        """Add a small multiple of the lowest modulus, multiply by a matrix, and rescale."""
        top = chain_of(self.context).top
        raised = on_level(a.type, top)
        m = self._diagonals(diagonals, raised.limbs, scale)
        kind = rescaled_type(product_type(raised, m.type), top - 1)
        return self.record("mod_raise", (a, m), kind, diagonals)

    def stack(self, *parts: Node) -> Node:
        kind, row = parts[0].type, row_length(self.context)
        batch = replace(kind, packing=Packing.row_major((len(parts), row), row))
        return self.record("stack", parts, batch)

    def take(self, batch: Node, position: int) -> Node:
        return self.record("take", (batch,), replace(batch.type, packing=None), position)

    def record(
        self,
        operation: Operation,
        operands: tuple[Node, ...],
        kind: Type,
        detail: Hashable = None,
        *,
        meant: float = 1.0,
        due: bool | None = None,
    ) -> Node:
        """Unless `due` is given, a rescaling is due if it is for an operand."""
        due = any(operand.due for operand in operands) if due is None else due
        due = due and level_of(kind) > 1 and self.context.scheme == "ckks"
        key = operation, operands, detail, kind, meant, due
        if key not in self._known:
            depth = max((operand.depth for operand in operands), default=0)
            depth += operation == "multiply" and operands[1].type.parts > 1
            self._known[key] = Node(len(self.nodes), *key, depth, self.at)
            self.nodes.append(self._known[key])
        return self._known[key]

    def _diagonals(self, diagonals: Diagonals, limbs: int, scale: float) -> Node:
        constant = replace(diagonals.constant, scale=scale, limbs=limbs, extended=True)
        return self.record("constant", (), Type(self.context, limbs, 1, scale), constant)

    def _require_special_prime(self, what: str, otherwise: str = "") -> None:
        if not self.context.special_moduli:
            width = max(self.context.moduli).bit_length()
            remedy = f"give the context special_bits=[{width}]"
            if not self.context.conventions.are_seals:
                remedy = "give from_openfhe a file of keys, or Lattigo's parameters a P"
            raise CompileError(
                f"{what} switches keys, which needs a special prime; {remedy}{otherwise}"
            )


def _commuted(a: Node, b: Node) -> tuple[Node, Node]:
    """The operands in a fixed order, so that a b and b a share a node. A plaintext is second."""
    first, second = sorted((a, b), key=lambda node: (node.type.parts == 1, node.index))
    return first, second
