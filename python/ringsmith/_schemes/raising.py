"""Raises a CKKS ciphertext from the lowest modulus q0 to a high one, under a sparse secret.

Read as integers, the residues of (c0, c1) decrypt to m + q0 I, and I is small only if the secret
has few nonzero coefficients. So the ciphertext is under such a secret for just this step. See
Bossuat, Troncoso-Pastoriza and Hubaux, "Bootstrapping for Approximate Homomorphic Encryption with
Negligible Failure-Probability by Using Sparse-Secret Encapsulation".

The raised c1 is below q0, so it is one digit, and a key for it is small. The switch back to the
dense secret therefore rotates as well, with a key for each diagonal of the matrix that follows.
"""

import math
from collections.abc import Mapping

from ringsmith._poly.limbs import select_limbs
from ringsmith._poly.ring import Ring
from ringsmith._poly.values import Poly, automorphism, intt, ntt, stack
from ringsmith._schemes.conventions import representative
from ringsmith._schemes.rlwe import Scheme


def raised(scheme: Scheme, a: Poly, key: Poly, ring: Ring) -> Poly:
    """m + q0 I, in this ring. The key to the sparse secret has a's primes, then special ones."""
    c0, c1 = a
    special = len(key.ring.moduli) - len(a.ring.moduli)
    k0, k1 = scheme.divide_by_last(_lifted(intt(c1), key.ring) * key[0], special, "coeff")
    return _lifted(stack([intt(c0) + k0, k1]), ring)


def raised_product(scheme: Scheme, a: Poly, diagonals: Poly, keys: Mapping[int, Poly]) -> Poly:
    """P times the sum over g of diagonal_g a(X^g), under the dense secret.

    Each key leads there from the sparse secret's s(X^g). P is the product of its special primes.
    """
    p = math.prod(q for q in a.ring.moduli if q in scheme.special_moduli)
    c0, c1 = (stack(automorphism(part, g) for g in keys) for part in a)
    k0, k1 = (c1 * stack(key[0, part] for key in keys.values()) for part in (0, 1))
    rows = select_limbs(diagonals, a.ring.moduli)
    return stack((k * rows).sum() for k in (k0 + c0 * p, k1))


def _lifted(x: Poly, ring: Ring) -> Poly:
    """The centred integers themselves. An excess multiple of q0 would widen I."""
    return ntt(representative(x, ring, "exact"))
