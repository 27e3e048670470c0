"""BFV, multiplied as by Bajard, Eynard, Hasan and Zucca. Ciphertexts are in coefficient form."""

import math

from ringsmith._base.numbers import descending_primes
from ringsmith._poly.conversions import (
    convert_to_multiple,
    exact_convert_basis,
    fast_convert_basis,
    remainder,
)
from ringsmith._poly.limbs import divide_exactly, join_limbs, offset, take_limbs
from ringsmith._poly.ring import Ring
from ringsmith._poly.values import Poly
from ringsmith._schemes.rlwe import Scheme

# SEAL's small Montgomery modulus. Unlike the auxiliary primes, it shows in the result.
_M_TILDE = 2**32
_PLENTIFUL_BITS = 60


class BFVScheme(Scheme):
    name = "bfv"
    forms = ("coeff",)

    def widen(self, x: Poly) -> Poly:
        """x with more limbs, as an integer of size at most about Q/2."""
        base = self.auxiliary_base(x.ring)
        multiple = convert_to_multiple(x * _M_TILDE, base, _M_TILDE, centred=True)
        return join_limbs([x, divide_exactly(multiple, _M_TILDE)])

    def narrow(self, d: Poly, level: Ring, /) -> Poly:
        """floor(t d / Q), less an overflow below L."""
        d, limbs = self.t * d, len(level.moduli)
        d_level, d_base = take_limbs(d, 0, limbs), take_limbs(d, limbs)
        excess = fast_convert_basis(d_level, d_base.ring.moduli)
        return exact_convert_basis(
            divide_exactly(d_base - excess, math.prod(level.moduli)), level.moduli
        )

    def auxiliary_base(self, level: Ring) -> list[int]:
        """Primes whose product is at least 2 t N Q, of the cheap width if there are enough.

        The scaled product is at most about t N Q / 2 in size, a quarter of the primes' product,
        and the exact conversion back holds up to nearly half of that product.
        """
        needed = 2 * self.t * level.n * math.prod(level.moduli)
        for bits in (self.auxiliary_bits, _PLENTIFUL_BITS):
            base, product = [], 1
            for p in descending_primes(bits, 2 * level.n):
                if p not in self.moduli and self.t % p != 0:
                    base.append(p)
                    product *= p
                if product >= needed and len(base) >= 2:
                    return base
        raise AssertionError("60-bit primes cannot run out")

    def _message(self, m: Poly, level: Ring) -> Poly:
        """Q m / t to the nearest: (Q m + h - [Q m + h]_t) / t, in which Q m vanishes modulo Q."""
        h = (self.t + 1) // 2
        excess = remainder(m, level, math.prod(level.moduli), h, self.t)
        return divide_exactly(offset(-excess, h), self.t)

    def signed_message(self, m: Poly, level: Ring, _factor: int, /) -> Poly:
        return self._message(offset(m, self.t), level)
