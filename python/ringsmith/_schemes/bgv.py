"""BGV. Ciphertexts are in evaluation form from SEAL 4.1, and in coefficient form before."""

from ringsmith._poly.conversions import convert_to_multiple
from ringsmith._poly.ring import Ring
from ringsmith._poly.values import Poly
from ringsmith._schemes.rlwe import Scheme


class BGVScheme(Scheme):
    name = "bgv"
    forms = ("eval", "coeff")

    def _excess(self, x: Poly, basis: Ring) -> Poly:
        """The representative of x that is a multiple of t, so that the message is left alone."""
        return convert_to_multiple(x, basis, self.t)
