"""Automatic mode: relinearizes, rescales and aligns when an operation needs it, and no sooner.

So a sum of products is relinearized and rescaled once. The evaluator shares whatever is asked for
twice, and `relinearization` moves earlier those of which that makes fewer.
"""

import math
from dataclasses import replace

from ringsmith._he import noise, scales
from ringsmith._he.graph import Node
from ringsmith._he.policy import DepthError, Policy
from ringsmith._he.types import scale_at

# An integer this many bits short of the scale still changes a scale as finely as a constant does.
_COARSER_BITS = 4
# The estimate of the noise errs on the safe side, by up to about this much.
_DOUBT_BITS = 12


class Approximate(Policy):
    """CKKS. A value lies on its level's rung of `scales.ladder`, or is *raised* to its square.

    Only an input of another scale is off the ladder, and aligning that may cost a level.
    """

    def terms(self, a: Node, b: Node) -> tuple[Node, Node]:
        low = min(a, b, key=lambda x: (x.type.limbs, -x.type.scale)).type
        rungs = [(limbs, scale_at(self.context, limbs)) for limbs in range(low.limbs - 1, 0, -1)]
        for limbs, scale in [(low.limbs, low.scale), *rungs]:
            if (x := self._reach(a, limbs, scale)) and (y := self._reach(b, limbs, scale)):
                return x, y
        raise self._too_shallow("aligning these scales")

    def factors(self, a: Node, b: Node) -> tuple[Node, Node]:
        a, b = self.settled(a), self.settled(b)
        limbs = min(a.type.limbs, b.type.limbs)
        if limbs == 1:
            raise self._too_shallow("this product")
        return self._lowered(a, limbs), self._lowered(b, limbs)

    def factor(self, a: Node) -> tuple[Node, float]:
        a = self.settled(a)
        if a.type.limbs == 1:
            raise self._too_shallow("this product")
        return a, scale_at(self.context, a.type.limbs)

    def settled(self, a: Node) -> Node:
        """Relinearizing comes first, since rounding a third part would add noise times s^2."""
        a = self.evaluator.relinearize(a)
        if not self._is_raised(a):
            return a
        q = self.context.moduli[a.type.limbs - 1]
        boost = scales.boost(a.type.scale, q, self.context.scale)
        return self.evaluator.divide(self._times(a, boost, a.type.scale * boost))

    def mod_switch(self, a: Node) -> Node:
        if self._is_raised(a):
            return self.settled(a)
        return self._lowered(self.settled(a), a.type.limbs - 1)

    def _is_raised(self, a: Node) -> bool:
        limbs = a.type.limbs
        return limbs > 1 and a.type.scale > scale_at(self.context, limbs) * self.context.scale**0.5

    def _lowered(self, a: Node, limbs: int) -> Node:
        if limbs == a.type.limbs:
            return a
        on_ladder = self._reach(a, limbs, scale_at(self.context, limbs))
        return on_ladder or self.evaluator.drop(a, limbs)

    def _reach(self, a: Node, limbs: int, scale: float) -> Node | None:
        """The same numbers with these limbs and this scale, if that can be done precisely."""
        ratio, drop = scale / a.type.scale, self.evaluator.drop
        if a.type.limbs < limbs or not math.isfinite(ratio):
            return None
        if scales.close(ratio, round(ratio)) or self._is_fine(ratio):
            return self._times(drop(a, limbs), round(ratio), scale)
        if a.operation == "times" and self._is_fine(a.type.scale / a.operands[0].type.scale):
            # A product by a number is simply done again, with the number at another scale.
            (source,) = a.operands
            if self._is_fine(scale / source.type.scale):
                return self._times(drop(source, limbs), round(a.detail * ratio), scale)
        return self._descend(a, limbs, scale) if a.type.limbs > limbs else None

    def _descend(self, a: Node, limbs: int, scale: float) -> Node | None:
        """`_reach` by way of a division, before which any ratio of scales is a fine multiplier."""
        if self._is_raised(a):
            return self._reach(self.settled(a), limbs, scale)
        q = self.context.moduli[limbs]
        multiplier = scale * q / a.type.scale
        if not self._is_fine(multiplier):
            return None
        above = self.evaluator.drop(self.settled(a), limbs + 1)
        return self._times(
            self.evaluator.divide(self._times(above, round(multiplier), scale * q)), 1, scale
        )

    def _is_fine(self, multiplier: float) -> bool:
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
            return self._lowered(a, b.type.limbs, b.type.correction_factor), b
        return a, self._lowered(b, a.type.limbs, a.type.correction_factor)

    def factors(self, a: Node, b: Node) -> tuple[Node, Node]:
        a, b = self.settled(a), self.settled(b)
        limbs = min(a.type.limbs, b.type.limbs)
        a, b = self._lowered(a, limbs), self._lowered(b, limbs)
        while self.context.scheme == "bgv" and a.type.limbs > 1:
            lower = self.evaluator.divide(a), self.evaluator.divide(b)
            if self._budget_of_product(*lower) < self._budget_of_product(a, b):
                break
            a, b = lower
        return a, b

    def factor(self, a: Node) -> tuple[Node, float]:
        return a, 1.0

    def settled(self, a: Node) -> Node:
        return self.evaluator.relinearize(a)

    def mod_switch(self, a: Node) -> Node:
        return self.evaluator.divide(self.settled(a))

    def checked(self, a: Node) -> Node:
        budget = noise.budget(a.type, a.noise)
        if budget < -_DOUBT_BITS:
            raise DepthError(f"too little depth: {noise.shortfall(self.context, budget)}")
        return a

    def _budget_of_product(self, a: Node, b: Node) -> float:
        return noise.budget(a.type, noise.product(self.context, a.noise, b.noise))

    def _lowered(self, a: Node, limbs: int, factor: int | None = None) -> Node:
        """A correction factor is set before the last division, which removes the noise of that."""
        t = self.context.plain_modulus
        while a.type.limbs > limbs:
            a = self.settled(a)
            if factor and self.context.scheme == "bgv" and a.type.limbs == limbs + 1:
                above = factor * self.context.moduli[limbs] % t
                multiplier = self.centred(above * pow(a.type.correction_factor, -1, t))
                a = self.evaluator.times(a, multiplier, replace(a.type, correction_factor=above))
            a = self.evaluator.divide(a)
        return a
