"""Manual mode: each operator is one call of SEAL's Evaluator, with its bits and its refusals."""

from ringsmith._base.errors import CompileError
from ringsmith._he import scales
from ringsmith._he.graph import Node
from ringsmith._he.passes.placement import Placement
from ringsmith._he.recording import Value
from ringsmith._he.types import spares_monomials
from ringsmith._schemes import bookkeeping


class Manual(Placement):
    def terms(self, a: Node, b: Node) -> tuple[Node, Node]:
        a, b = self._on_one_level(a, b)
        if not bookkeeping.equal_in_seal(a.type.scale, b.type.scale):
            raise CompileError(
                f"the scales do not match: {scales.text(a.type.scale)} and "
                f"{scales.text(b.type.scale)}; call .rescale() on a product, "
                "or relabel one term by .with_scale(other.type.scale)"
            )
        return a, b

    def product(self, _value: Value, a: Node, b: Node) -> Node:
        if b.type.parts > 1:
            a, b = self.normalized(a), self.normalized(b)
        return self.evaluator.multiply(*self._on_one_level(a, b))

    def factor(self, _value: Value, a: Node) -> tuple[Node, float]:
        return a, self.context.scale

    def normalized(self, a: Node) -> Node:
        if a.type.parts > 2:
            raise CompileError(
                "this operand is a product of three parts; call .relinearize() on it"
            )
        return a

    def mod_switch(self, a: Node) -> Node:
        if self.context.scheme == "ckks":
            return self.evaluator.level_reduce(a, a.type.limbs - 1)
        return self.evaluator.rescale(a)

    def rescale(self, a: Node) -> Node:
        return self.evaluator.rescale(self.above_last(a))

    def lowest_level(self, _value: Value, _a: Node) -> Node:
        raise CompileError("manual mode chooses no level; call .mod_switch() for each one")

    def result(self, a: Node) -> Node:
        return a

    def _on_one_level(self, a: Node, b: Node) -> tuple[Node, Node]:
        if b.type.parts == 1 and b.type.limbs > a.type.limbs:
            return a, self.evaluator.level_reduce(b, a.type.limbs)
        if a.type.limbs != b.type.limbs:
            raise CompileError(
                f"the operands are on different levels, with {a.type.limbs} and {b.type.limbs} "
                "limbs; call .mod_switch() on the one with more"
            )
        return a, b

    def multiplier(self, a: Node, value: int, /) -> int:
        """SEAL multiplies by a number as by a monomial, which it may leave uncentred."""
        spared = spares_monomials(self.context, a.type.limbs)
        return value if spared else super().multiplier(a, value)

    def balancing(self, multiplier: int) -> int:
        return multiplier

    @property
    def remedy_for_overflow(self) -> str:
        return "call .rescale() on an earlier product, or add a prime to bits"
