"""Limbs and a base conversion: the rounding division of CKKS and BFV, written by hand."""

import random

import ringsmith as rs


def rescale(x: rs.Poly) -> rs.Poly:
    """Divide by the last modulus, rounding to nearest."""
    kept, last = rs.take_limbs(x, 0, -1), rs.take_limbs(x, -1)
    excess = rs.centred_convert_basis(last, kept.ring)
    return rs.scale_limbs(kept - excess, [pow(x.ring.moduli[-1], -1, q) for q in kept.ring.moduli])


ring = rs.Ring(n=1024, moduli=rs.primes(1024, [60, 40, 40]))
kernel = rs.compile(rescale, [ring])

*others, p = ring.moduli
coefficients = [random.randrange(-(2**130), 2**130) for _ in range(ring.n)]
quotients = kernel([[c % q for c in coefficients] for q in ring.moduli])
assert quotients.tolist() == [[(c + p // 2) // p % q for c in coefficients] for q in others]
print(f"All {ring.n} quotients are correct")
