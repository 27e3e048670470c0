"""Rotations that share work. They decrypt as SEAL's do, but their bits differ."""

import functools
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ringsmith._poly import Poly, automorphism, stack
from ringsmith._ring import Form
from ringsmith._schemes.rlwe import Scheme, in_form


@dataclass(frozen=True, eq=False)
class Rotations:
    """Those of one ciphertext. Its digits are raised once, since X -> X^g only permutes them."""

    scheme: Scheme
    ciphertext: Poly
    keys: Mapping[int, Poly]  # by Galois element

    @functools.cached_property
    def _digits(self) -> Poly:
        return self.scheme.digits(self.ciphertext[1])

    def by(self, g: int, form: Form) -> Poly:
        a = in_form(self.ciphertext, form)
        if g == 1:
            return a
        products = self.scheme.key_products(automorphism(self._digits, g), self.keys[g])
        k0, k1 = self.scheme.lower(products, form)
        return stack([automorphism(a[0], g) + k0, k1])


def matrix_product(
    x: Rotations, diagonals: Poly, babies: Sequence[int], giants: Sequence[int]
) -> Poly:
    """The sum over g of giant g of the sum over b of diagonal [g, b] times baby b of x.

    The giant steps' key products are added up first, and divided by P once.
    """
    scheme, form = x.scheme, x.ciphertext.ring.form
    steps = [x.by(g, "eval") for g in babies]
    inner = [(stack(step[part] for step in steps) * diagonals).sum(-1) for part in (0, 1)]
    firsts, seconds, products = [], [], []
    for i, g in enumerate(giants):
        c0, c1 = (automorphism(part[i], g) for part in inner)
        firsts.append(c0)
        if g == 1:
            seconds.append(c1)
        else:
            products.append(scheme.key_products(scheme.digits(c1), x.keys[g]))
    if products:
        k0, k1 = scheme.lower(_total(products), "eval")
        firsts.append(k0)
        seconds.append(k1)
    return in_form(stack([_total(firsts), _total(seconds)]), form)


def _total(terms: Sequence[Poly]) -> Poly:
    return functools.reduce(operator.add, terms)
