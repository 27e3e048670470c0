"""CKKS. Ciphertexts are in evaluation form."""

from ringsmith._poly import Poly
from ringsmith._schemes.rlwe import tensor


def multiply(a: Poly, b: Poly) -> Poly:
    """The product, neither relinearized nor rescaled."""
    return tensor(a, b)
