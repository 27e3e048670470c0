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

from ringsmith._poly.limbs import join_limbs, select_limbs
from ringsmith._poly.values import Poly, automorphism, stack
from ringsmith._schemes.rlwe import Scheme, in_form


@dataclass(frozen=True, eq=False)
class Rotations:
    """The rotations of one ciphertext. They share one ModUp, since X -> X^g only permutes it."""

    scheme: Scheme
    ciphertext: Poly
    keys: Mapping[int, Poly]  # by Galois element

    def by(self, g: int) -> Poly:
        products = self.scheme.key_products(automorphism(self._digits, g), self.keys[g])
        k0, k1 = self.scheme.mod_down(products, self.ciphertext.ring.form)
        return stack([automorphism(self.ciphertext[0], g) + k0, k1])

    def extended_by(self, elements: Sequence[int], moduli: Sequence[int]) -> list[Poly]:
        """Each part of several rotations, along an axis, under the data or the special primes."""
        digits = stack(automorphism(select_limbs(self._digits, moduli), g) for g in elements)
        keys = select_limbs(self._keys_for(self._digits, elements), moduli)
        k0, k1 = _key_products(digits, keys)
        if moduli == self.scheme.special_moduli:
            return [k0, k1]
        c0 = stack(automorphism(self.evaluations[0], g) for g in elements)
        return [k0 + c0 * math.prod(self.scheme.special_moduli), k1]

    def key_products(self, digits: Poly, elements: Sequence[int]) -> list[Poly]:
        """Each part of the products of digits [element, digit] with those elements' keys."""
        return _key_products(digits, self._keys_for(digits, elements))

    def _keys_for(self, digits: Poly, elements: Sequence[int]) -> Poly:
        return stack(self.scheme.key_for(digits, self.keys[g]) for g in elements)

    @functools.cached_property
    def evaluations(self) -> Poly:
        return in_form(self.ciphertext, "eval")

    @functools.cached_property
    def _digits(self) -> Poly:
        return self.scheme.mod_up(self.ciphertext[1])


def extended_matrix_product(
    x: Rotations, diagonals: Poly, babies: Sequence[int], giants: Sequence[int]
) -> Poly:
    """sum over giant steps g of rot_g(sum over baby steps b of diagonal[g, b] rot_b(x)).

    The diagonals have the special limbs. All stays extended, but for a giant step's ModUp.
    """
    runs = x.ciphertext.ring.moduli, x.scheme.special_moduli
    sums = zip(*(_inner_sums(x, select_limbs(diagonals, run), babies) for run in runs), strict=True)
    inner = dict(zip(giants, map(join_limbs, sums), strict=True))
    terms = [inner.pop(1)] if 1 in inner else []
    if inner:
        c0, c1 = (stack(automorphism(c[part], g) for g, c in inner.items()) for part in (0, 1))
        k0, k1 = x.key_products(x.scheme.mod_up(x.scheme.mod_down(c1, "coeff")), list(inner))
        terms.append(stack([(k0 + c0).sum(), k1.sum()]))
    return functools.reduce(operator.add, terms)


def _inner_sums(x: Rotations, diagonals: Poly, babies: Sequence[int]) -> list[Poly]:
    """Each row's sum, under the data primes or the special ones. A multiple of P is 0 under those.

    One loop makes each baby step and adds it to all the sums.
    """
    first, moduli, rows = int(babies[0] == 1), diagonals.ring.moduli, list(diagonals)
    if first < len(babies):
        steps = x.extended_by(babies[first:], moduli)
        sums = [stack((step * row[first:]).sum() for step in steps) for row in rows]
    else:
        sums = [stack([0 * row[0]] * 2) for row in rows]
    if not first or moduli == x.scheme.special_moduli:
        return sums
    unrotated = x.evaluations * math.prod(x.scheme.special_moduli)
    return [total + unrotated * row[0] for total, row in zip(sums, rows, strict=True)]


def _key_products(digits: Poly, keys: Poly) -> list[Poly]:
    return [(digits * keys[:, :, part]).sum(-1) for part in (0, 1)]
