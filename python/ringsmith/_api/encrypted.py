"""The values that a traced HE program computes with."""

# ruff: noqa: SLF001 - This module's functions share the members of its classes.

from __future__ import annotations

from dataclasses import replace
from typing import NoReturn, SupportsIndex

import numpy as np
import numpy.typing as npt

from ringsmith._base.errors import CompileError, InputError
from ringsmith._circuits import matrices, polynomials
from ringsmith._he import scales, slots
from ringsmith._he.graph import Node
from ringsmith._he.policy import DepthError, Policy
from ringsmith._he.slots import Slots
from ringsmith._he.types import Type, capacity_bits
from ringsmith._poly.values import Poly, integer
from ringsmith._schemes import rlwe


class Encrypted:
    """A ciphertext, or a plaintext argument, inside a function that is being compiled.

    Operators work slot by slot. The other operand may be a number or a list of numbers.
    """

    # Makes `array * x` and `matrix @ x` call the reflected operators.
    __array_ufunc__ = None

    def __init__(self, policy: Policy, node: Node) -> None:
        self._policy = policy
        self._node = node

    @property
    def type(self) -> Type:
        """The limbs, parts, scale and correction factor at this point of the program."""
        return self._node.type

    def __add__(self, other: Encrypted | npt.ArrayLike) -> Encrypted:
        return self._add(other, subtract=False)

    def __radd__(self, other: npt.ArrayLike) -> Encrypted:
        return self + other

    def __sub__(self, other: Encrypted | npt.ArrayLike) -> Encrypted:
        return self._add(other, subtract=True)

    def __rsub__(self, other: npt.ArrayLike) -> Encrypted:
        return -self + other

    def __neg__(self) -> Encrypted:
        return self._new(self._policy.evaluator.negate(self._ciphertext))

    def __pos__(self) -> Encrypted:
        return self

    def __mul__(self, other: Encrypted | npt.ArrayLike) -> Encrypted:
        if isinstance(other, Encrypted):
            a, b = (other, self) if self._is_plain else (self, other)
            return self._new(self._policy.multiply(a._ciphertext, a._beside(b)))
        values, context = self._values(other), self._policy.context
        integral = values.ndim == 0 and not np.iscomplexobj(values) and values % 1 == 0
        if context.manual and context.scheme == "ckks":
            integral = isinstance(
                other, int | np.integer
            )  # As in SEAL, 2.0 has a scale and 2 none.
        node = self._policy.multiply_values(self._ciphertext, values, integral=bool(integral))
        return self._new(node)

    def __rmul__(self, other: npt.ArrayLike) -> Encrypted:
        return self * other

    def __truediv__(self, other: npt.ArrayLike) -> Encrypted:
        if isinstance(other, Encrypted):
            self.__rtruediv__(self)
        if self._policy.context.plain_modulus:
            raise CompileError("only CKKS divides; multiply by an inverse modulo the plain modulus")
        divisors = self._values(other)
        if not divisors.all():
            raise CompileError("cannot divide by zero")
        return self * (1 / divisors)

    def __rtruediv__(self, other: object) -> NoReturn:
        raise CompileError("cannot divide by a ciphertext; approximate 1/x by .polynomial()")

    def __abs__(self) -> NoReturn:
        raise CompileError("a ciphertext has no absolute value; approximate it by .polynomial()")

    def __pow__(self, exponent: SupportsIndex) -> Encrypted:
        """At depth ceil(log2 exponent)."""
        count = integer(exponent, "an exponent must be an integer")
        if count < 0:
            self.__rtruediv__(1)
        result: Encrypted = polynomials.power(self, count) if count else self * 0 + 1
        return result

    def __rmatmul__(self, matrix: npt.ArrayLike) -> Encrypted:
        """Multiply each block of slots by a matrix of numbers.

        A block is the least power of two of slots that holds a row and a column. Its first slots
        are the vector, and they become the product, followed by zeros.
        """
        values = self._values(matrix)
        if values.ndim != 2 or not values.size:
            raise CompileError(
                f"@ takes a matrix, not an array of shape {list(values.shape)}; "
                "an inner product is (x * weights).sum(len(weights))"
            )
        diagonals = matrices.diagonals(self._policy.context, values)
        return self._new(self._policy.multiply_matrix(self._ciphertext, diagonals))

    def __matmul__(self, matrix: npt.ArrayLike) -> Encrypted:
        if isinstance(matrix, Encrypted):
            raise CompileError("@ takes a matrix of numbers; an inner product is (x * y).sum()")
        return self.__rmatmul__(self._values(matrix).T)

    def rotate(self, steps: SupportsIndex) -> Encrypted:
        """Move the slots left, or right if negative. In BFV and BGV each row turns by itself."""
        n = self._policy.context.n
        count = integer(steps, "steps must be an integer") % (n // 2)
        return self._new(self._policy.galois(self._ciphertext, rlwe.rotation_element(n, count)))

    def conjugate(self) -> Encrypted:
        """The complex conjugate in CKKS. In BFV and BGV the two rows change places."""
        element = rlwe.conjugation_element(self._policy.context.n)
        return self._new(self._policy.galois(self._ciphertext, element))

    def sum(self, width: SupportsIndex | None = None) -> Encrypted:
        """Each slot gets the sum of `width` slots from itself on, or else of all the slots."""
        context = self._policy.context
        if width is None or integer(width, "a width must be an integer") == context.slots:
            row = self._window(context.n // 2)
            return row + row.conjugate() if context.plain_modulus else row
        if int(width) < 1:
            raise CompileError(f"a sum has a width of at least 1, not {width}")
        matrices.block_size(context, int(width))
        return self._window(int(width))

    def polynomial(self, coefficients: npt.ArrayLike) -> Encrypted:
        """c0 + c1 x + c2 x^2 + ... in each slot, at depth ceil(log2(degree + 1))."""
        if isinstance(coefficients, np.poly1d):
            raise CompileError("a poly1d has its constant term last, so pass its coeffs[::-1]")
        values = self._values(coefficients)
        if values.ndim != 1:
            raise CompileError("the coefficients must be a flat list, the constant term first")
        result: Encrypted = polynomials.evaluate(self, values.tolist())
        return result

    def relinearize(self) -> Encrypted:
        """From the three parts of a product to two."""
        return self._new(self._policy.evaluator.relinearize(self._ciphertext))

    def rescale(self) -> Encrypted:
        """Divide a CKKS ciphertext by its last prime. In automatic mode, only if it is due."""
        context = self._policy.context
        if context.scheme != "ckks":
            raise CompileError("only CKKS rescales; BFV and BGV have .mod_switch()")
        return self._new(self._policy.rescale(self._above_last if context.manual else self._node))

    def mod_switch(self) -> Encrypted:
        """Go down one level."""
        return self._new(self._policy.mod_switch(self._above_last))

    def with_scale(self, scale: float) -> Encrypted:
        """Call the CKKS scale this, as an assignment to SEAL's scale() does. No residue changes."""
        context = self._policy.context
        if context.scheme != "ckks":
            raise CompileError("only CKKS has a scale")
        kind = replace(
            self.type, scale=scales.checked(scale, capacity_bits(context, self.type.limbs))
        )
        return self._new(self._policy.evaluator.times(self._ciphertext, 1, kind))

    def _window(self, width: int) -> Encrypted:
        if width == 1:
            return self
        if width % 2:
            return self + self._window(width - 1).rotate(1)
        half = self._window(width // 2)
        return half + half.rotate(width // 2)

    def _add(self, other: Encrypted | npt.ArrayLike, *, subtract: bool) -> Encrypted:
        if not isinstance(other, Encrypted):
            values = self._values(other)
            if self._is_plain and not values.any():
                return self  # Python's `sum` starts from 0.
            return self._new(self._policy.add_values(self._ciphertext, values, subtract=subtract))
        if self._is_plain and not other._is_plain:
            return (-other if subtract else other) + self
        return self._new(self._policy.add(self._ciphertext, self._beside(other), subtract=subtract))

    def _values(self, other: object) -> Slots:
        if isinstance(other, Poly) or isinstance(getattr(other, "type", None), Type):
            raise CompileError(
                f"a {type(other).__name__} cannot be a constant; make it an argument of the "
                "function, with the type ciphertext() or plaintext()"
            )
        try:
            return slots.numbers(self._policy.context, other)
        except InputError as error:
            raise CompileError(str(error)) from None

    def _beside(self, other: Encrypted) -> Node:
        ours, theirs = self._policy.context, other._policy.context
        if other._policy.finished:
            raise CompileError("cannot use a ciphertext kept from another compilation")
        if other._policy is not self._policy:
            raise mixed_contexts(ours, theirs)
        return other._node

    def _new(self, node: Node) -> Encrypted:
        return Encrypted(self._policy, self._policy.checked(node))

    @property
    def _is_plain(self) -> bool:
        return self.type.parts == 1

    @property
    def _ciphertext(self) -> Node:
        if self._policy.finished:
            raise CompileError("cannot use a ciphertext kept from another compilation")
        if self._is_plain:
            raise CompileError(
                "a plaintext argument can only be added to a ciphertext or multiplied by one; "
                "do the rest to its values before the call"
            )
        return self._node

    @property
    def _above_last(self) -> Node:
        if self.type.limbs == 1:
            raise DepthError("too little depth: this is the last level; add a prime to bits")
        return self._ciphertext

    def __bool__(self) -> NoReturn:
        raise CompileError(
            "the program cannot see what a ciphertext holds, so one cannot be compared or decide "
            "an `if` or a `while`; compute both sides and blend them, as in m * a + (1 - m) * b "
            "for an encrypted m of 0 or 1"
        )

    def __eq__(self, other: object) -> NoReturn:
        self.__bool__()

    __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __eq__

    def __hash__(self) -> int:
        return id(self)

    def __getitem__(self, key: object) -> NoReturn:
        raise CompileError(
            "slots cannot be indexed; multiply by a list of zeros and ones, then .rotate()"
        )

    def __array__(self, *_arguments: object, **_keywords: object) -> NoReturn:
        raise CompileError(
            "NumPy cannot see what a ciphertext holds; use its operators, .sum() and .polynomial()"
        )

    def __repr__(self) -> str:
        return f"<Encrypted {self.type!r}>"


def ciphertext_node(value: object, policy: Policy) -> Node | None:
    """The node of a ciphertext that was traced under this policy, and None for anything else."""
    if isinstance(value, Encrypted) and value._policy is policy and not value._is_plain:
        return value._node
    return None


def mixed_contexts(a: object, b: object) -> CompileError:
    return CompileError(
        f"mixed contexts: {a!r} and {b!r}; take the types of all the arguments from one context"
    )
