"""CKKS. Ciphertexts and plaintexts are in evaluation form."""

from ringsmith._poly.limbs import take_limbs
from ringsmith._poly.ring import Ring
from ringsmith._poly.values import Poly
from ringsmith._schemes.rlwe import Scheme


class CKKSScheme(Scheme):
    name = "ckks"
    forms = ("eval",)

    def plaintext_type(self, level: Ring) -> Ring:
        return level.eval

    def rescale(self, a: Poly) -> Poly:
        """Divide by the last modulus, rounding to nearest."""
        return self.divide_by_last(a, 1, "eval")

    def mod_switch(self, a: Poly) -> Poly:
        """Drop the last limb, which keeps the scale."""
        return take_limbs(a, 0, -1)

    def lift(self, m: Poly, _level: Ring, /) -> Poly:
        return m
