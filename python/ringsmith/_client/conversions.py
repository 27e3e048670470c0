"""Changes of a ciphertext's level, scale or form that need no key. They run on the CPU."""

from fractions import Fraction

from ringsmith._base.words import Words
from ringsmith._client import kernels
from ringsmith._he import scales
from ringsmith._he.types import Type, chain_of, ring_of, scheme_of
from ringsmith._poly.ring import Form, with_form
from ringsmith._poly.values import Poly
from ringsmith._schemes.rlwe import in_form

_ERROR = 2.0**-20  # the share of the values that rounding a multiplier to an integer may cost


def with_scale(kind: Type, words: Words, limbs: int, scale: float) -> Words | None:
    """The same CKKS values with these limbs and this scale, if an integer factor leads there.

    Given a limb to spare, a rescaling by it lets the factor be much wider.
    """
    if kind.context.scheme != "ckks" or chain_of(kind.context).has_scales or limbs > kind.limbs:
        return None
    ratio = scales.exact(scale) / scales.exact(kind.scale)
    rescales = limbs < kind.limbs and not _is_whole(ratio, scales.ARGUMENT_TOLERANCE)
    if rescales:
        ratio *= kind.context.moduli[limbs]
    if not _is_whole(ratio, _ERROR if ratio > 1.5 else scales.ARGUMENT_TOLERANCE):
        return None
    above = Type(kind.context, limbs + rescales, kind.parts)
    operands = [(ring_of(above), words[:, : above.limbs])]
    return kernels.run(_scaled, above, round(ratio), rescales, operands=operands)[0]


def in_own_form(kind: Type, words: Words, form: Form) -> Words:
    """Residues that are in this form, in that of their type."""
    ring = ring_of(kind)
    if form == ring.form:
        return words
    return kernels.run(_transformed, ring.form, operands=[(with_form(ring, form), words)])[0]


def _is_whole(ratio: Fraction, tolerance: float) -> bool:
    return scales.close(round(ratio), ratio, tolerance)


def _scaled(kind: Type, factor: int, rescales: bool, c: Poly) -> Poly:
    return scheme_of(kind.context).divide_by_last(c * factor, 1, "eval") if rescales else c * factor


def _transformed(form: Form, c: Poly) -> Poly:
    return in_form(c, form)
