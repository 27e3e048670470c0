"""EvalMod: takes t, which is near an integer, to sin(2 pi t), which is near 2 pi times the rest.

With y = (t - 1/4) / K, a series in z = 2 y^2 - 1 gives cos(2 pi K y / 8), and three double angles
follow. See Han and Ki, "Better Bootstrapping for Approximate Homomorphic Encryption".

An error on the way is multiplied by the message ratio, so no scale is ever taken for another. Each
is solved backwards from the result's, and each coefficient is rounded for the scale of its sum.
"""

import functools
from dataclasses import replace
from fractions import Fraction

import numpy as np
from numpy.polynomial import chebyshev

from ringsmith._circuits import polynomials
from ringsmith._he import scales
from ringsmith._he.evaluator import Evaluator
from ringsmith._he.graph import Node
from ringsmith._he.scales import exact
from ringsmith._he.slots import Slots
from ringsmith._he.types import chain_of

BOUND = 16  # K: the integer must be smaller than this
DOUBLINGS = 3
SERIES_LEVELS = 4
LEVELS = 1 + SERIES_LEVELS + DOUBLINGS
_BABY_DEGREES = 4  # A piece with up to this many terms is a sum of Chebyshev polynomials.


@functools.cache
def series(distance: float) -> list[float]:
    """The Chebyshev coefficients in z, fitted only where t is this near to an integer.

    The double angles multiply an error at the angle a by 8 sin(8 a) / sin(a), hence the weights.
    """
    t = np.add.outer(np.arange(1 - BOUND, BOUND), [-distance, 0, distance]).ravel()
    angles = 2 * np.pi * (t - 1 / 4) / 2**DOUBLINGS
    z = 2 * ((t - 1 / 4) / BOUND) ** 2 - 1
    fit = chebyshev.chebfit(z, np.cos(angles), 2**SERIES_LEVELS - 1, w=1 / np.sin(angles))
    return [float(coefficient) for coefficient in fit]


class EvalMod:
    def __init__(self, evaluator: Evaluator, distance: float, phases: Slots | None = None) -> None:
        """`phases` are numbers of size 1, by which the result's slots are multiplied for free."""
        self._evaluator, self._chain = evaluator, chain_of(evaluator.context)
        self._phases = 1.0 if phases is None else phases ** (1 / 2**DOUBLINGS)
        self._terms = [self._phases * coefficient for coefficient in series(distance)]

    def __call__(self, x: Node, scale: Fraction) -> Node:
        """The sine, for x = t / K. It has this scale once it is relinearized and rescaled."""
        y = self._plus(x, -1 / (4 * BOUND))
        z = self._finished(self._plus(self._twice(y, y), -1.0))
        level = z.level - SERIES_LEVELS
        for below in range(level - DOUBLINGS, level):
            scale = scales.square_root(2 * scale * self._chain.divisor(below + 1))
        cosine, phases = self._piece(z, self._terms, level, scale), self._phases
        for _ in range(DOUBLINGS):
            half, phases = self._finished(cosine), phases**2
            cosine = self._plus(self._twice(half, half), -phases)
        return cosine

    def _piece(self, z: Node, terms: polynomials.Terms, level: int, scale: Fraction) -> Node:
        """The sum of terms[i] T_i(z), due to be rescaled to this level and scale."""
        evaluator, due = self._evaluator, scale * self._chain.divisor(level + 1)
        if len(terms) <= _BABY_DEGREES and self._element(z, len(terms) - 1).level > level:
            products = (
                self._times(self._element(z, i), terms[i], level + 1, due)
                for i in range(1, len(terms))
            )
            return self._plus(functools.reduce(evaluator.add, products), terms[0])
        quotient, remainder = polynomials.divided_by_chebyshev(terms, len(terms) // 2)
        element = evaluator.level_reduce(self._element(z, len(terms) // 2), level + 1)
        factor = self._piece(z, quotient, level + 1, due / exact(element.type.scale))
        product = evaluator.multiply(element, self._finished(factor))
        return evaluator.add(product, self._piece(z, remainder, level, scale))

    def _element(self, z: Node, degree: int) -> Node:
        """T_(j+k) = 2 T_j T_k - T_(j-k), where j - k is 0 or 1. The evaluator shares nodes."""
        if degree == 1:
            return z
        twice = self._twice(self._element(z, (degree + 1) // 2), self._element(z, degree // 2))
        if degree % 2 == 0:
            return self._finished(self._plus(twice, -1.0))
        term = self._times(z, -1.0, twice.level + 1, exact(twice.type.scale))
        return self._finished(self._evaluator.add(twice, term))

    def _twice(self, a: Node, b: Node) -> Node:
        """2 a b. Halving the scale, rather than doubling the residues, keeps a bit more of it."""
        evaluator, level = self._evaluator, min(a.level, b.level)
        product = evaluator.multiply(*(evaluator.level_reduce(x, level) for x in (a, b)))
        return evaluator.relabel(product, Fraction(2))

    def _times(self, a: Node, factor: float | Slots, level: int, scale: Fraction) -> Node:
        """A product that is due on this level, and has this scale."""
        evaluator, own = self._evaluator, scale / exact(a.type.scale)
        a = evaluator.level_reduce(a, level)
        if isinstance(factor, np.ndarray):
            m = evaluator.constant(factor, a.type.limbs, scales.Scale(own), lifted=True)
            return evaluator.multiply(a, m)
        kind = replace(a.type, scale=scales.Scale(scale))
        return evaluator.times(a, round(exact(factor) * own), kind, meant=factor, due=True)

    def _plus(self, a: Node, term: float | Slots) -> Node:
        evaluator, kind = self._evaluator, a.type
        if isinstance(term, np.ndarray):
            return evaluator.add(a, evaluator.constant(term, kind.limbs, kind.scale, lifted=True))
        return evaluator.plus(a, round(exact(term) * exact(kind.scale)), term)

    def _finished(self, a: Node) -> Node:
        return self._evaluator.rescale(self._evaluator.relinearize(a))
