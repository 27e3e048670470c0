"""The map from a polynomial's coefficients to its slots, as a product of sparse matrices.

For n slots, put w_k = m_k + i m_(k+n) in bit-reversed order. For s = 1, 2, ..., n/2, a stage of
butterflies replaces the entries (u, v) at j and j + s of each block of 2s by (u + r v, u - r v),
with r = exp(2 pi i 5^j / 8s). Then entry j is m at root^(5^j). Only the generator 5 gives such
butterflies. A few stages in a row make one factor. See Chen, Chillotti and Song, "Improved
Bootstrapping for Approximate Homomorphic Encryption".
"""

import functools
import itertools
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ringsmith._he.slots import Slots

GENERATOR = 5

# A matrix by its diagonals: (M x)[j] is the sum over k of M[k][j] x[j + k]. Each diagonal repeats.
Factor = dict[int, Slots]


def factors(stages: Sequence[int]) -> list[Factor]:
    """The factors with these numbers of stages, in the order in which they are applied."""
    ends = [0, *itertools.accumulate(stages)]
    return [
        functools.reduce(_then, (_stage(1 << bit) for bit in range(start, stop)))
        for start, stop in itertools.pairwise(ends)
    ]


def inverse_factors(stages: Sequence[int]) -> list[Factor]:
    """The same for n times the inverse, which is the conjugate transpose."""
    return [
        {-k: np.roll(np.conj(diagonal), k) for k, diagonal in factor.items()}
        for factor in reversed(factors(stages[::-1]))
    ]


def period(factor: Factor) -> int:
    return len(factor[0])


def _stage(s: int) -> Factor:
    roots = np.exp(2j * np.pi * np.array([pow(GENERATOR, j, 8 * s) for j in range(s)]) / (8 * s))
    zeros, ones = np.zeros(s), np.ones(s)
    return {0: np.r_[ones, -roots], s: np.r_[roots, zeros], -s: np.r_[zeros, ones]}


def _then(first: Factor, second: Factor) -> Factor:
    """The product, where the second factor has the longer period."""
    product: Factor = defaultdict(lambda: np.zeros(period(second), complex))
    for (j, a), (k, b) in itertools.product(first.items(), second.items()):
        product[j + k] += b * np.roll(np.resize(a, len(b)), -k)
    return dict(product)
