"""Randomness, all of it from the operating system.

Secret samples take a fixed number of bytes each, and only shifts, masks, sums and products.
"""

import math
import os

import numpy as np

from ringsmith._base.words import Words
from ringsmith._poly.ring import Ring

# A sample is stored with this added, which makes it a word.
TERNARY_BIAS = 1
ERROR_BIAS = 21  # pairs of coins, for SEAL's deviation of 3.24


def ternary(*shape: int) -> Words:
    """-1, 0 or 1, each within 2^-62 of a third of the time."""
    return (_words(*shape) >> np.uint64(2)) * np.uint64(3) >> np.uint64(62)


def error(*shape: int) -> Words:
    """The centred binomial distribution: the heads among 42 coins."""
    return _count_bits(_words(*shape) >> np.uint64(64 - 2 * ERROR_BIAS))


def uniform(ring: Ring) -> Words:
    """Uniform residues, by rejection. That leaks nothing, since these words are public."""
    return np.stack([_below(q, ring.n) for q in ring.moduli])


def _below(q: int, count: int) -> Words:
    kept = np.empty(0, np.uint64)
    while len(kept) < count:
        drawn = _words(count - len(kept)) >> np.uint64(64 - q.bit_length())
        kept = np.concatenate([kept, drawn[drawn < np.uint64(q)]])
    return kept


def _words(*shape: int) -> Words:
    return np.frombuffer(os.urandom(8 * math.prod(shape)), np.uint64).reshape(shape)


def _count_bits(x: Words) -> Words:
    """Adds neighbouring fields of 1, 2, 4 and more bits."""
    for width in (1, 2, 4, 8, 16, 32):
        mask = np.uint64((2**64 - 1) // (2**width + 1))
        x = (x & mask) + (x >> np.uint64(width) & mask)
    return x
