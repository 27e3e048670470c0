"""Changes of a ciphertext's level, scale or form that need no key. They run on the CPU."""

from fractions import Fraction

import numpy as np

from ringsmith._base.words import Words
from ringsmith._client import formulas, kernels
from ringsmith._he import scales
from ringsmith._he.types import Type, chain_of, level_of, ring_of, scheme_of, span_of
from ringsmith._poly.ring import Form, with_form
from ringsmith._poly.values import Poly
from ringsmith._schemes.rlwe import in_form

# The share of the values that rounding a multiplier to an integer may cost: unasked, and at most.
FINE, COARSE = 2.0**-20, 2.0**-13


def with_scale(
    kind: Type, words: Words, limbs: int, scale: float, error: float = FINE
) -> Words | None:
    """The same CKKS values with these limbs and this scale, if an integer factor leads there.

    Given a level to spare, a rescaling from it lets the factor be much wider.
    """
    if kind.context.scheme != "ckks" or limbs > kind.limbs:
        return None
    chain, ratio = chain_of(kind.context), scales.exact(scale) / scales.exact(kind.scale)
    own, level = level_of(kind), chain.level(limbs)
    drops = chain.holds(own, level) and _is_whole(ratio, scales.ARGUMENT_TOLERANCE)
    stop = level if drops or own == level else chain.last_stop(own, level)
    ratio *= chain.divisor(stop, level)
    if not _is_whole(ratio, error if ratio > 1.5 else scales.ARGUMENT_TOLERANCE):
        return None
    above, below = (Type(kind.context, chain.limbs(each), kind.parts) for each in (stop, level))
    first = span_of(above).start - span_of(kind).start
    ciphertexts = words[..., first : first + above.limbs, :].reshape(-1, *ring_of(above).shape)
    found = [
        kernels.run(_scaled, round(ratio), below, operands=[(ring_of(above), each)])[0]
        for each in ciphertexts
    ]
    return np.stack(found) if kind.packing else found[0]


def in_own_form(kind: Type, words: Words, form: Form) -> Words:
    """Residues that are in this form, in that of their type."""
    ring = ring_of(kind)
    if form == ring.form:
        return words
    return kernels.run(_transformed, ring.form, operands=[(with_form(ring, form), words)])[0]


def _is_whole(ratio: Fraction, tolerance: float) -> bool:
    return scales.close(round(ratio), ratio, tolerance)


def _scaled(factor: int, kind: Type, c: Poly) -> Poly:
    if c.ring == ring_of(kind):
        return c * factor
    return scheme_of(kind.context).divide_down(c * factor, formulas.level(kind))


def _transformed(form: Form, c: Poly) -> Poly:
    return in_form(c, form)
