"""Evaluates a polynomial at the least depth, with about 2 sqrt(degree) products of ciphertexts.

It is the method of Paterson and Stockmeyer, but a short piece is summed from the small powers only
where it has a level to spare. See Bossuat, Mouchet, Troncoso-Pastoriza and Hubaux, "Efficient
Bootstrapping for Approximate Homomorphic Encryption with Non-Sparse Keys".
"""

from collections.abc import Sequence
from typing import Any

# Anything with + and *. The evaluator records equal products only once.
Value = Any


def power(x: Value, exponent: int) -> Value:
    """x^exponent at depth ceil(log2 exponent)."""
    if exponent == 1:
        return x
    half = 1 << _depth(exponent) - 1
    high = power(x, half)
    return high * (high if exponent == 2 * half else power(x, exponent - half))


def evaluate(x: Value, coefficients: Sequence[complex]) -> Value:
    """The sum of c_i x^i at depth ceil(log2(degree + 1)), which counts the products by the c_i."""
    terms = _trimmed(coefficients)
    if len(terms) < 2:
        return x * 0 + sum(terms)
    depth = _depth(len(terms))
    return _piece(x, terms, depth, small=1 << (depth + 1) // 2)


def _piece(x: Value, terms: Sequence[complex], depth: int, small: int) -> Value:
    """Evaluate some terms within `depth`. The result is a number if only the constant is left."""
    terms = _trimmed(terms)
    degree = len(terms) - 1
    if degree < 1:
        return sum(terms)
    if degree < small and _depth(degree) < depth:
        # The highest power comes first, so the others meet it on its level.
        return sum(power(x, i) * terms[i] for i in range(degree, 0, -1) if terms[i]) + terms[0]
    split = 1 << degree.bit_length() - 1
    high = _piece(x, terms[split:], depth - 1, small)
    return power(x, split) * high + _piece(x, terms[:split], depth, small)


def _depth(count: int) -> int:
    return (count - 1).bit_length()


def _trimmed(terms: Sequence[complex]) -> Sequence[complex]:
    return terms[: max((i + 1 for i, term in enumerate(terms) if term), default=0)]
