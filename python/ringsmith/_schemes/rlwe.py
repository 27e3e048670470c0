"""What the schemes share. A ciphertext (c0, c1, ...) stands for c0 + c1 s + ..., for a secret s."""

from ringsmith._poly import Poly, stack


def tensor(a: Poly, b: Poly) -> Poly:
    """(a0 + a1 s)(b0 + b1 s), as a polynomial in s."""
    a0, a1 = a
    b0, b1 = b
    return stack([a0 * b0, a0 * b1 + a1 * b0, a1 * b1])
