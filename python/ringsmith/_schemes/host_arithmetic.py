"""The arithmetic that depends on a call's own data, and so is done before the kernel runs."""

from collections.abc import Sequence

import numpy as np

from ringsmith._base.words import Words

_HALF, _LOW = np.uint64(32), np.uint64(2**32 - 1)


def multiply(x: Words, factor: int, q: int) -> Words:
    """[factor x]_q for q below 2^63, by Shoup's method. Products wrap modulo 2^64."""
    factor %= q
    quotient = _high_word(x, (factor << 64) // q)
    remainder = x * np.uint64(factor) - quotient * np.uint64(q)  # in [0, 2q)
    reduced: Words = np.minimum(remainder, remainder - np.uint64(q))
    return reduced


def multiply_limbs(x: Words, factor: int, moduli: Sequence[int]) -> Words:
    limbs = [multiply(x[..., i, :], factor, q) for i, q in enumerate(moduli)]
    return np.stack(limbs, axis=-2)


def centre(m: Words, t: int, carrier: int, *, spare_monomials: bool) -> Words:
    """Each coefficient's representative in [-t/2, t/2), modulo the carrier prime.

    With `spare_monomials`, a polynomial with a single nonzero coefficient is left as it is.
    """
    negative = m >= np.uint64((t + 1) // 2)
    if spare_monomials:
        negative &= np.count_nonzero(m, axis=-1, keepdims=True) != 1
    return m + negative.astype(np.uint64) * np.uint64(carrier - t)


def _high_word(x: Words, y: int) -> Words:
    """floor(x y / 2^64)."""
    x1, x0, y1, y0 = x >> _HALF, x & _LOW, np.uint64(y >> 32), np.uint64(y % 2**32)
    middle = x1 * y0 + (x0 * y0 >> _HALF)
    high: Words = x1 * y1 + (middle >> _HALF) + ((middle & _LOW) + x0 * y1 >> _HALF)
    return high
