"""Rotations that share work. They decrypt as SEAL's do, but their bits differ.

A value is *extended* if it is P times what it stands for, and has the special limbs too. Sums and
products by plaintexts work on those, so one ModDown can serve many rotations. See Bossuat,
Mouchet, Troncoso-Pastoriza and Hubaux, "Efficient Bootstrapping for Approximate Homomorphic
Encryption with Non-Sparse Keys".
"""

import functools
import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ringsmith._poly.limbs import join_limbs, take_limbs
from ringsmith._poly.values import Poly, automorphism, stack
from ringsmith._schemes.rlwe import Scheme, in_form


@dataclass(frozen=True, eq=False)
class Rotations:
    """The rotations of one ciphertext. They share one ModUp, since X -> X^g only permutes it."""

    scheme: Scheme
    ciphertext: Poly
    keys: Mapping[int, Poly]  # by Galois element

    def by(self, g: int) -> Poly:
        k0, k1 = self.scheme.mod_down(self._key_products(g), self.ciphertext.ring.form)
        return stack([automorphism(self.ciphertext[0], g) + k0, k1])

    def extended_by(self, g: int) -> Poly:
        special = self.scheme.special_moduli
        c = in_form(self.ciphertext, "eval")
        if g == 1:
            any_key = next(iter(self.keys.values()))
            zeros = 0 * take_limbs(any_key[0], -len(special))
            return join_limbs([c * math.prod(special), zeros])
        k0, k1 = self._key_products(g)
        kept = take_limbs(k0, 0, -len(special)) + automorphism(c[0], g) * math.prod(special)
        return stack([join_limbs([kept, take_limbs(k0, -len(special))]), k1])

    def _key_products(self, g: int) -> Poly:
        return self.scheme.key_products(automorphism(self._digits, g), self.keys[g])

    @functools.cached_property
    def _digits(self) -> Poly:
        return self.scheme.mod_up(self.ciphertext[1])


def matrix_product(
    x: Rotations, diagonals: Poly, babies: Sequence[int], giants: Sequence[int]
) -> Poly:
    """sum over giant steps g of rot_g(sum over baby steps b of diagonal[g, b] rot_b(x)).

    The diagonals have the special limbs. All stays extended, but for a giant step's ModUp.
    """
    scheme = x.scheme
    steps = [x.extended_by(g) for g in babies]
    inner = [(stack(step[part] for step in steps) * diagonals).sum(-1) for part in (0, 1)]
    terms = []
    for i, g in enumerate(giants):
        c0, c1 = (automorphism(part[i], g) for part in inner)
        if g != 1:
            k0, c1 = scheme.key_products(scheme.mod_up(scheme.mod_down(c1, "coeff")), x.keys[g])
            c0 += k0
        terms.append(stack([c0, c1]))
    return scheme.mod_down(functools.reduce(operator.add, terms), x.ciphertext.ring.form)
