"""BGV. Ciphertexts are in evaluation form from SEAL 4.1, and in coefficient form before."""

from ringsmith._poly.conversions import convert_to_multiple
from ringsmith._poly.limbs import divide_exactly
from ringsmith._poly.ring import Ring
from ringsmith._poly.values import Poly
from ringsmith._schemes.conventions import Rounding, representative
from ringsmith._schemes.rlwe import Scheme


class BGVScheme(Scheme):
    name = "bgv"
    forms = ("eval", "coeff")

    def _excess(self, x: Poly, basis: Ring, rounding: Rounding = "balanced") -> Poly:
        """The representative of x that is a multiple of t, so that the message is left alone.

        SEAL's is not centred. Other libraries' primes have no room for the noise of that.
        """
        if self.conventions.rounding == "balanced":
            return convert_to_multiple(x, basis, self.t, centred=not self.conventions.are_seals)
        return representative(divide_exactly(x, self.t), basis, rounding) * self.t
