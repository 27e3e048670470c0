"""What a user's operators do, in terms of the evaluator's operations."""

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ringsmith._base.errors import CompileError
from ringsmith._base.locations import Location
from ringsmith._he import slots
from ringsmith._he.evaluator import Evaluator
from ringsmith._he.graph import Diagonals, Node
from ringsmith._he.slots import Slots
from ringsmith._he.types import Context, Type, capacity_bits, product_type, require_slots
from ringsmith._schemes import bookkeeping


class DepthError(CompileError):
    """A program needs more levels or a larger modulus than its context has."""


class Policy(ABC):
    """Records a user's arithmetic. A subclass decides how the operands are prepared for it.

    An operand of one part is a plaintext input. Values are one number, or one for each slot.
    """

    def __init__(self, context: Context, locate: Callable[[], Location | None]) -> None:
        self.context = context
        self.evaluator = Evaluator(context, locate)
        self.finished = False
        self._locate = locate

    @abstractmethod
    def terms(self, a: Node, b: Node) -> tuple[Node, Node]:
        """Bring the terms of a sum to one level and one scale."""

    @abstractmethod
    def factors(self, a: Node, b: Node) -> tuple[Node, Node]:
        """Bring the factors of a product to one level, fit to be multiplied."""

    @abstractmethod
    def factor(self, a: Node) -> tuple[Node, float]:
        """Prepare `a` for a product by a constant, and give the scale for that constant."""

    @abstractmethod
    def normalized(self, a: Node) -> Node:
        """`a` in two parts, as a rotation needs it, and in automatic mode rescaled if due."""

    @abstractmethod
    def mod_switch(self, a: Node) -> Node:
        """Take `a`, which has at least two limbs, down one level."""

    def rescale(self, a: Node) -> Node:
        return self.normalized(a)

    def result(self, a: Node) -> Node:
        return self.normalized(a)

    def checked(self, a: Node) -> Node:
        """Refuse a value that cannot be decrypted."""
        capacity = capacity_bits(self.context, a.type.limbs)
        if self.context.scheme == "ckks" and math.log2(a.type.scale) >= capacity + 1:
            raise self._overflow(a.type)
        return a

    def add(self, a: Node, b: Node, *, subtract: bool) -> Node:
        """`a` is a ciphertext."""
        if self.context.plain_modulus and b.type.parts == 1:
            b = self.evaluator.message(b, a.type)
        else:
            a, b = self._balanced(*self.terms(a, b))
        return self.evaluator.add(a, b, subtract=subtract)

    def multiply(self, a: Node, b: Node) -> Node:
        """`a` is a ciphertext."""
        if self.context.plain_modulus and b.type.parts == 1:
            return self.evaluator.multiply(a, self.evaluator.lift(b, a.type.limbs))
        return self.evaluator.multiply(*self.factors(a, b))

    def add_values(self, a: Node, values: Slots, *, subtract: bool) -> Node:
        kind, sign = a.type, -1 if subtract else 1
        if not values.any():
            return a
        self._check_fits(values, kind.scale, kind)
        if _is_real_number(values) and self.context.scheme == "ckks":
            return self.evaluator.plus(a, sign * nearest(values.item() * kind.scale))
        if _is_real_number(values) and self.context.scheme == "bgv":
            return self.evaluator.plus(
                a, sign * self.centred(values.item() * kind.correction_factor)
            )
        m = self._constant(values, kind.limbs, kind.scale, lifted=self.context.scheme == "ckks")
        return self.add(a, m, subtract=subtract)

    def multiply_values(self, a: Node, values: Slots, *, integral: bool) -> Node:
        """`integral` says that the values are one whole number, which needs no scale."""
        if integral:
            self._check_fits(values, a.type.scale, a.type)
            return self.evaluator.times(a, self._multiplier(a, int(values.item())))
        a, scale = self.factor(a)
        self._check_fits(values, scale, a.type)
        if _is_real_number(values):
            number = values.item()
            if number and not nearest(number * scale):
                self._warn(f"{number:g} rounds to 0 at a scale of 2^{math.log2(scale):.0f}")
            kind = product_type(a.type, Type(self.context, a.type.limbs, 1, scale))
            return self.evaluator.times(a, nearest(number * scale), kind)
        return self.evaluator.multiply(a, self._constant(values, a.type.limbs, scale, lifted=True))

    def multiply_matrix(self, a: Node, diagonals: Diagonals) -> Node:
        if diagonals.babies == diagonals.giants == [0]:
            values = np.resize(diagonals.values, self.context.slots)
            return self.multiply_values(a, values, integral=False)
        a, scale = self.factor(self.normalized(a))
        self._check_fits(diagonals.values, scale, a.type)
        return self.evaluator.matrix(a, diagonals, scale)

    def galois(self, a: Node, element: int) -> Node:
        require_slots(self.context)
        return a if element == 1 else self.evaluator.galois(self.normalized(a), element)

    def centred(self, value: int) -> int:
        t = self.context.plain_modulus
        return (value + t // 2) % t - t // 2

    def _multiplier(self, _a: Node, value: int, /) -> int:
        return self.centred(value) if self.context.plain_modulus else value

    def _constant(self, values: Slots, limbs: int, scale: float, *, lifted: bool) -> Node:
        if values.ndim or self.context.scheme == "ckks":
            values = slots.filled(self.context, values)
        return self.evaluator.constant(values, limbs, scale, lifted=lifted)

    def _balanced(self, a: Node, b: Node) -> tuple[Node, Node]:
        """Bring the terms of a BGV sum to one correction factor, by SEAL's rule."""
        f, g, t = a.type.correction_factor, b.type.correction_factor, self.context.plain_modulus
        if f == g:
            return a, b
        (e1, e2), common = bookkeeping.balance(f, g, t)
        first, second = (
            self.evaluator.times(x, self._balancing(e), replace(x.type, correction_factor=common))
            for x, e in ((a, e1), (b, e2))
        )
        return first, second

    def _balancing(self, multiplier: int) -> int:
        return self.centred(multiplier)

    def _check_fits(self, values: Slots, scale: float, kind: Type) -> None:
        largest = float(np.abs(values).max(initial=0))
        capacity = capacity_bits(self.context, kind.limbs)
        if (
            self.context.scheme == "ckks"
            and largest
            and math.log2(largest) + math.log2(scale) >= capacity
        ):
            raise DepthError(
                f"the constant {largest:g} at a scale of 2^{math.log2(scale):.0f} does not fit "
                f"the {capacity + 1:.0f} bits that are left here; add a prime to bits"
            )

    def _warn(self, message: str) -> None:
        at = self._locate()
        warnings.warn(f"{at.file}:{at.line}: {message}" if at else message, stacklevel=4)

    def _overflow(self, kind: Type) -> DepthError:
        return DepthError(
            f"too little depth: a scale of 2^{math.log2(kind.scale):.0f} does not fit the "
            f"{capacity_bits(self.context, kind.limbs) + 1:.0f} bits that are left here; "
            f"{self._remedy_for_overflow}"
        )

    @property
    def _remedy_for_overflow(self) -> str:
        return "make the first prime wider than the scale, and the others as wide as it"


def nearest(x: float) -> int:
    """Round to an integer. Halves go away from zero, as in SEAL."""
    whole = int(x)
    return whole + int(2 * (x - whole))


def _is_real_number(values: Slots) -> bool:
    return values.ndim == 0 and not np.iscomplexobj(values)
