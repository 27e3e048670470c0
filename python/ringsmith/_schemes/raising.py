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


def to_sparse_secret(scheme: Scheme, a: Poly, key: Poly) -> Poly:
    """The same message, in coefficient form. The key has a's primes, and then special ones."""
    c0, c1 = a
    special = len(key.ring.moduli) - len(a.ring.moduli)
    k0, k1 = scheme.divide_by_last(_lifted(intt(c1), key.ring) * key[0], special, "coeff")
    return stack([intt(c0) + k0, k1])


def raised_product(scheme: Scheme, a: Poly, diagonals: Poly, keys: Mapping[int, Poly]) -> Poly:
    """P times the sum over g of diagonal_g a(X^g), under the dense secret.

    Each key leads there from the sparse secret's s(X^g). P is the product of its special primes.
    The identity is first, and is kept apart, so that the others are read in place by one loop.
    """
    (_, *rotations), ring = keys, keys[1].ring
    p = math.prod(q for q in ring.moduli if q in scheme.special_moduli)
    c0, c1 = (_lifted(part, ring) for part in a)
    first = c1 * keys[1][0, 0] + c0 * p, c1 * keys[1][0, 1]
    digits = stack(automorphism(c1, g) for g in rotations)
    k0, k1 = (digits * stack(keys[g][0, part] for g in rotations) for part in (0, 1))
    k0 += stack(automorphism(c0, g) for g in rotations) * p
    rows = select_limbs(diagonals, ring.moduli)
    return stack(u * rows[0] + (k * rows[1:]).sum() for u, k in zip(first, (k0, k1), strict=True))


def _lifted(x: Poly, ring: Ring) -> Poly:
    """The centred integers themselves. An excess multiple of q0 would widen I."""
    return ntt(representative(x, ring, "exact"))
