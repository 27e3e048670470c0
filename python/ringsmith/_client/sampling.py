"""Randomness. What is secret comes from the operating system, and what is public from a seed.

Secret samples take a fixed number of bytes each, and only shifts, masks, sums and products.
"""

import hashlib
import math
import os
import struct

import numpy as np

from ringsmith._base.words import Words
from ringsmith._poly.ring import Ring

# A sample is stored with this added, which makes it a word.
TERNARY_BIAS = 1
ERROR_BIAS = 21  # pairs of coins, for SEAL's deviation of 3.24
SEED_BYTES = 32


def ternary(*shape: int) -> Words:
    """-1, 0 or 1, each within 2^-62 of a third of the time."""
    return (_words(*shape) >> np.uint64(2)) * np.uint64(3) >> np.uint64(62)


def sparse_ternary(secret: Words, weight: int) -> Words:
    """`weight` coefficients of 1 or -1 among zeros, from a hash of another secret.

    So all the keys that one client makes agree on it. No place is ever an index, and a draw with a
    repeated place is thrown away whole, which tells nothing of the one that is kept.
    """
    n, one, label = secret.size, np.uint64(1), b"sparse secret" + secret.astype("<u8").tobytes()
    while True:
        label = hashlib.shake_256(label).digest(8 * weight + SEED_BYTES)
        draws = np.frombuffer(label, "<u8", weight)[:, np.newaxis]
        differences = np.arange(n, dtype=np.uint64) ^ draws & np.uint64(n - 1)
        hits = (differences - one) >> np.uint64(63)
        if np.bitwise_or.reduce(hits).sum() == weight:
            signs = (draws >> np.uint64(63) << one) - one
            return np.asarray((hits * signs).sum(axis=0) + np.uint64(TERNARY_BIAS))


def error(*shape: int) -> Words:
    """The centred binomial distribution: the heads among 42 coins."""
    return _count_bits(_words(*shape) >> np.uint64(64 - 2 * ERROR_BIAS))


def new_seed() -> bytes:
    return os.urandom(SEED_BYTES)


def uniform(ring: Ring, seed: bytes, digit: int = 0) -> Words:
    """The uniform half of a ciphertext or of a key's digit. Saved files depend on this function.

    Each limb has a stream of its own, so a seed serves a key that is cut short.
    """
    words = np.empty((len(ring.moduli), ring.n), np.uint64)
    for limb, q in zip(words, ring.moduli, strict=True):
        limb[:] = _below(q, ring.n, seed + struct.pack("<QQ", digit, q))
    return words


def _below(q: int, count: int, label: bytes) -> Words:
    """By rejection, from the top bits of SHAKE128's words. That leaks nothing: they are public."""
    bits, stream = q.bit_length(), hashlib.shake_128(label)
    length = (count << bits) // q + 8 * math.isqrt(count)  # nearly always enough
    while True:
        drawn: Words = np.frombuffer(stream.digest(8 * length), "<u8") >> np.uint64(64 - bits)
        if len(kept := drawn[drawn < np.uint64(q)]) >= count:
            return kept[:count]
        length *= 2


def _words(*shape: int) -> Words:
    return np.frombuffer(os.urandom(8 * math.prod(shape)), np.uint64).reshape(shape)


def _count_bits(x: Words) -> Words:
    """Adds neighbouring fields of 1, 2, 4 and more bits."""
    for width in (1, 2, 4, 8, 16, 32):
        mask = np.uint64((2**64 - 1) // (2**width + 1))
        x = (x & mask) + (x >> np.uint64(width) & mask)
    return x
