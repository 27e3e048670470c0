"""Automatic mode: relinearizes, rescales and aligns when an operation needs it, and no sooner.

So a sum of products is relinearized and rescaled once. The evaluator shares an operation that is
asked for twice, and `relinearization` moves a relinearization earlier where that saves some.
"""

import math
from dataclasses import replace

from ringsmith._he import noise, scales
from ringsmith._he.graph import Node
from ringsmith._he.policy import DepthError, Policy
from ringsmith._he.types import scale_at

# An integer multiplier this many bits narrower than the scale is still as precise as a constant.
_COARSER_BITS = 4
# The estimate of the noise errs on the safe side, by up to about this much.
_DOUBT_BITS = 12


class Approximate(Policy):
    """CKKS. A value has its level's scale, `scale_at`, or that squared while it awaits rescaling.

    Only an input can have another scale, and aligning such an input may cost a level.
    """

    def terms(self, a: Node, b: Node) -> tuple[Node, Node]:
        low = min(a, b, key=lambda x: (x.type.limbs, -x.type.scale)).type
        lower_levels = [
            (limbs, scale_at(self.context, limbs)) for limbs in range(low.limbs - 1, 0, -1)
        ]
        for limbs, scale in [(low.limbs, low.scale), *lower_levels]:
            if (x := self._reach(a, limbs, scale)) and (y := self._reach(b, limbs, scale)):
                return x, y
        raise self._too_shallow("aligning these scales")

    def factors(self, a: Node, b: Node) -> tuple[Node, Node]:
        a, b = self.normalized(a), self.normalized(b)
        limbs = min(a.type.limbs, b.type.limbs)
        if limbs == 1:
            raise self._too_shallow("this product")
        return self._to_level(a, limbs), self._to_level(b, limbs)

    def factor(self, a: Node) -> tuple[Node, float]:
        a = self.normalized(a)
        if a.type.limbs == 1:
            raise self._too_shallow("this product")
        return a, scale_at(self.context, a.type.limbs)

    def normalized(self, a: Node) -> Node:
        """Relinearizing comes first, since rounding a third part would add noise times s^2."""
        a = self.evaluator.relinearize(a)
        if not self._awaits_rescale(a):
            return a
        q = self.context.moduli[a.type.limbs - 1]
        boost = scales.boost(a.type.scale, q, self.context.scale)
        return self.evaluator.rescale(self._times(a, boost, a.type.scale * boost))

    def mod_switch(self, a: Node) -> Node:
        if self._awaits_rescale(a):
            return self.normalized(a)
        return self._to_level(self.normalized(a), a.type.limbs - 1)

    def _awaits_rescale(self, a: Node) -> bool:
        limbs = a.type.limbs
        return limbs > 1 and a.type.scale > scale_at(self.context, limbs) * self.context.scale**0.5

    def _to_level(self, a: Node, limbs: int) -> Node:
        if limbs == a.type.limbs:
            return a
        at_level_scale = self._reach(a, limbs, scale_at(self.context, limbs))
        return at_level_scale or self.evaluator.level_reduce(a, limbs)

    def _reach(self, a: Node, limbs: int, scale: float) -> Node | None:
        """The same numbers with these limbs and this scale, if that can be done precisely."""
        ratio, reduce = scale / a.type.scale, self.evaluator.level_reduce
        if a.type.limbs < limbs or not math.isfinite(ratio):
            return None
        if scales.close(ratio, round(ratio)) or self._is_precise(ratio):
            return self._times(reduce(a, limbs), round(ratio), scale)
        if a.operation == "times" and self._is_precise(a.type.scale / a.operands[0].type.scale):
            # A product by a number is simply done again, with the number at another scale.
            (source,) = a.operands
            if self._is_precise(scale / source.type.scale):
                return self._times(reduce(source, limbs), round(a.detail * ratio), scale)
        return self._reach_by_rescaling(a, limbs, scale) if a.type.limbs > limbs else None

    def _reach_by_rescaling(self, a: Node, limbs: int, scale: float) -> Node | None:
        """`_reach` by way of a rescaling, whose prime makes the multiplier wide enough."""
        if self._awaits_rescale(a):
            return self._reach(self.normalized(a), limbs, scale)
        q = self.context.moduli[limbs]
        multiplier = scale * q / a.type.scale
        if not self._is_precise(multiplier):
            return None
        above = self.evaluator.level_reduce(self.normalized(a), limbs + 1)
        return self._times(
            self.evaluator.rescale(self._times(above, round(multiplier), scale * q)), 1, scale
        )

    def _is_precise(self, multiplier: float) -> bool:
        narrowest = min(self.context.scale, *self.context.moduli)
        return math.ldexp(multiplier, _COARSER_BITS) >= narrowest

    def _times(self, a: Node, factor: int, scale: float) -> Node:
        return self.evaluator.times(a, factor, replace(a.type, scale=scale))

    def _too_shallow(self, what: str) -> DepthError:
        context = self.context
        return DepthError(
            f"too little depth: {what} needs another level, and the {len(context.moduli)} primes "
            f"give {len(context.moduli) - 1}; add a prime of {math.log2(context.scale):.0f} bits "
            "to bits for each level that is missing, or let CKKS.propose choose the parameters"
        )


class Exact(Policy):
    """BFV and BGV. The estimated noise says when BGV goes down a level, and when to refuse."""

    def terms(self, a: Node, b: Node) -> tuple[Node, Node]:
        if a.type.limbs > b.type.limbs:
            return self._to_level(a, b.type.limbs, b.type.correction_factor), b
        return a, self._to_level(b, a.type.limbs, a.type.correction_factor)

    def factors(self, a: Node, b: Node) -> tuple[Node, Node]:
        a, b = self.normalized(a), self.normalized(b)
        limbs = min(a.type.limbs, b.type.limbs)
        a, b = self._to_level(a, limbs), self._to_level(b, limbs)
        while self.context.scheme == "bgv" and a.type.limbs > 1:
            lower = self.evaluator.rescale(a), self.evaluator.rescale(b)
            if self._budget_of_product(*lower) < self._budget_of_product(a, b):
                break
            a, b = lower
        return a, b

    def factor(self, a: Node) -> tuple[Node, float]:
        return a, 1.0

    def normalized(self, a: Node) -> Node:
        return self.evaluator.relinearize(a)

    def mod_switch(self, a: Node) -> Node:
        return self.evaluator.rescale(self.normalized(a))

    def checked(self, a: Node) -> Node:
        budget = noise.budget(a.type, a.noise)
        if budget < -_DOUBT_BITS:
            raise DepthError(f"too little depth: {noise.shortfall(self.context, budget)}")
        return a

    def _budget_of_product(self, a: Node, b: Node) -> float:
        return noise.budget(a.type, noise.product(self.context, a.noise, b.noise))

    def _to_level(self, a: Node, limbs: int, factor: int | None = None) -> Node:
        """Switch down to `limbs`. `factor` is set before the last switch, which cuts its noise."""
        t = self.context.plain_modulus
        while a.type.limbs > limbs:
            a = self.normalized(a)
            if factor and self.context.scheme == "bgv" and a.type.limbs == limbs + 1:
                above = factor * self.context.moduli[limbs] % t
                multiplier = self.centred(above * pow(a.type.correction_factor, -1, t))
                a = self.evaluator.times(a, multiplier, replace(a.type, correction_factor=above))
            a = self.evaluator.rescale(a)
        return a
