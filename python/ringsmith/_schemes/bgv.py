"""BGV. Ciphertexts are in evaluation form from SEAL 4.1, and in coefficient form before."""

from ringsmith._poly import Poly, intt, ntt
from ringsmith._schemes.rlwe import tensor


def multiply(a: Poly, b: Poly) -> Poly:
    """The product, not relinearized, in the form of the operands."""
    if a.ring.form == "eval":
        return tensor(a, b)
    return intt(tensor(ntt(a), ntt(b)))
