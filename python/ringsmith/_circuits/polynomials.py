"""Evaluates a polynomial at the least depth, with about 2 sqrt(degree) products of ciphertexts.

It is the method of Paterson and Stockmeyer, but a short piece is summed from the small powers only
where it has a level to spare. See Bossuat, Mouchet, Troncoso-Pastoriza and Hubaux, "Efficient
Bootstrapping for Approximate Homomorphic Encryption with Non-Sparse Keys".
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ringsmith._he.recording import Value

Terms = Sequence[Any]  # of numbers, the constant first
# Gives the quotient and the remainder by the basis's element of a degree.
_Division = Callable[[Terms, int], tuple[Terms, Terms]]


def power(x: Value, exponent: int) -> Value:
    """x^exponent at depth ceil(log2 exponent). The recorder shares equal products."""
    if exponent == 1:
        return x
    half = 1 << _depth(exponent) - 1
    high = power(x, half)
    return high * (high if exponent == 2 * half else power(x, exponent - half))


def in_powers(x: Value, coefficients: Terms) -> Value:
    """The sum of c_i x^i at depth ceil(log2(degree + 1)), which counts the products by the c_i."""
    return _evaluate(functools.partial(power, x), lambda c, k: (c[k:], c[:k]), coefficients)


def in_chebyshev(x: Value, coefficients: Terms) -> Value:
    """The sum of c_i T_i(x) at the same depth. On [-1, 1] no value on the way grows large."""

    @functools.cache
    def element(degree: int) -> Value:
        """T_(j+k) = 2 T_j T_k - T_(j-k)."""
        if degree == 1:
            return x
        j = 1 << _depth(degree) - 1
        twice = element(j) * element(degree - j) * 2
        return twice - 1 if degree == 2 * j else twice - element(2 * j - degree)

    return _evaluate(element, divided_by_chebyshev, coefficients)


def divided_by_chebyshev(terms: Terms, j: int) -> tuple[Terms, Terms]:
    """By the same formula, for a degree below 2 j."""
    remainder = list(terms[:j])
    for k, term in enumerate(terms[j + 1 :], 1):
        remainder[j - k] = remainder[j - k] - term  # A term may be an array, which must not change.
    return [terms[j], *(2 * term for term in terms[j + 1 :])], remainder


def _evaluate(element: Callable[[int], Value], divide: _Division, coefficients: Terms) -> Value:
    def piece(terms: Terms, depth: int) -> Any:  # noqa: ANN401
        """Evaluate some terms within `depth`. A lone constant gives a number."""
        terms = _trimmed(terms)
        degree = len(terms) - 1
        if degree < 1:
            return sum(terms)
        if degree < small and _depth(degree) < depth:
            return sum(element(i) * terms[i] for i in range(degree, 0, -1) if terms[i]) + terms[0]
        split = 1 << degree.bit_length() - 1
        quotient, remainder = divide(terms, split)
        return element(split) * piece(quotient, depth - 1) + piece(remainder, depth)

    count = len(_trimmed(coefficients))
    if count < 2:
        return element(1) * 0 + sum(coefficients)
    small = 1 << (_depth(count) + 1) // 2
    result: Value = piece(coefficients, _depth(count))
    return result


def _depth(count: int) -> int:
    return (count - 1).bit_length()


def _trimmed(terms: Terms) -> Terms:
    return terms[: max((i + 1 for i, term in enumerate(terms) if term), default=0)]
