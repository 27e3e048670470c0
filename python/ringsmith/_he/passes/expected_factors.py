"""BGV for a client whose library expects a correction factor, and little noise, on each level.

Such a library takes a *quiet* ciphertext with its level's factor f into a product as it is. Any
other must have the factor f^2 of a product, and become quiet by one modulus switch. If a result had
more noise than that, each of the client's products would double the excess.
"""

import math
from dataclasses import replace

from ringsmith._he import noise
from ringsmith._he.graph import Node
from ringsmith._he.passes.mod_switching import ModSwitching
from ringsmith._he.recording import Value
from ringsmith._he.types import Type, factor_at, has_extra_prime

_SPARE_BITS = 1  # of noise, for the client's own sums


def due_factor(kind: Type) -> int:
    """The factor of a ciphertext on this level that awaits its modulus switch."""
    context = kind.context
    if has_extra_prime(kind):
        return context.ciphertext().correction_factor
    return factor_at(context, kind.limbs) ** 2 % context.plain_modulus


def is_ready(kind: Type, bits: float) -> bool:
    """Whether a ciphertext with this noise can be a factor as it is."""
    has_usual_factor = kind.correction_factor == factor_at(kind.context, kind.limbs)
    return has_usual_factor and not has_extra_prime(kind) and _is_quiet(kind, bits)


def _is_quiet(kind: Type, bits: float) -> bool:
    """Whether it has the noise that the primes were chosen for, or else survives every squaring."""
    context = kind.context
    if bits <= noise.of_factor(context) + _SPARE_BITS:
        return True
    bits += _SPARE_BITS
    for level in (replace(kind, limbs=limbs) for limbs in range(kind.limbs, 1, -1)):
        bits = noise.switched(level, noise.product(context, bits, bits))
        if noise.budget(level, bits) < 0:
            return False
        bits = noise.rescaled(level, bits)
    return True


class ExpectedFactors(ModSwitching):
    def terms(self, a: Node, b: Node) -> tuple[Node, Node]:
        """The term with less noise takes the other's factor."""
        a, b = super().terms(a, b)
        if self._noise(a) < self._noise(b):
            return self._with_factor(a, b.type.correction_factor), b
        return a, self._with_factor(b, a.type.correction_factor)

    def product(self, value: Value, a: Node, b: Node) -> Node:
        """The primes were chosen for a switch between any two products."""
        limbs = min(a.type.limbs, b.type.limbs)
        a, b = (self._to_level(self.normalized(x), limbs) for x in (a, b))
        excess = max(self._noise(a), self._noise(b)) - noise.fresh(self.context)
        is_product = excess > math.log2(self.context.plain_modulus)
        if limbs > 2 and (is_product or has_extra_prime(a.type)):
            a, b = self._lowered(a), self._lowered(b)
        return super().product(value, a, b)

    def mod_switch(self, a: Node) -> Node:
        return self._lowered(a)

    def result(self, a: Node) -> Node:
        """Levels are given up only while a product still fits below."""
        a = self.normalized(a)
        while not is_ready(a.type, self._noise(a)):
            due = self._with_factor(a, due_factor(a.type))
            below = replace(a.type, limbs=a.type.limbs - 1)
            is_enough = _is_quiet(below, noise.rescaled(a.type, self._noise(due)))
            if is_enough or a.type.limbs <= 2 or not self._decrypts(self._lowered(a)):
                return due if a.type.limbs > 1 and self._decrypts(due) else a
            a = self._lowered(a)
        return a

    def _decrypts(self, a: Node) -> bool:
        return noise.budget(a.type, self._noise(a, "safe")) >= 0

    def _lowered(self, a: Node) -> Node:
        return self._to_level(a, a.type.limbs - 1)

    def _to_level(self, a: Node, limbs: int, factor: int | None = None) -> Node:
        return super()._to_level(a, limbs, factor or factor_at(self.context, limbs))

    def _with_factor(self, a: Node, factor: int) -> Node:
        ratio = factor * pow(a.type.correction_factor, -1, self.context.plain_modulus)
        kind = replace(a.type, correction_factor=factor)
        return self.evaluator.times(a, self.centred(ratio), kind)
