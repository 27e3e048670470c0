"""Moduli and residues that stress the arithmetic."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count

import flint
import numpy as np

import ringsmith as rs
from seal_oracle import Words

GOLDILOCKS = 2**64 - 2**32 + 1

Pattern = Callable[[int, int, np.random.Generator], Words]


def prime_below(limit: int, n: int) -> int:
    """The largest prime under a power of two that is 1 modulo 2n."""
    return next(q for q in count(limit - 2 * n + 1, -2 * n) if flint.fmpz(q).is_prime())


def prime_above(limit: int, n: int) -> int:
    """The least prime over a power of two that is 1 modulo 2n."""
    return next(q for q in count(limit + 1, 2 * n) if flint.fmpz(q).is_prime())


def ring_of(n: int, *bits: int) -> rs.Ring:
    return rs.Ring(n, rs.primes(n, bits))


def _words(*values: int) -> Words:
    return np.array(values, np.uint64)


def _impulse(n: int, position: int, value: int) -> Words:
    row = np.zeros(n, np.uint64)
    row[position] = value
    return row


# Each makes one row, from N, q and a generator.
PATTERNS: dict[str, Pattern] = {
    "random": lambda n, q, rng: rng.integers(q, size=n, dtype=np.uint64),
    "all q - 1": lambda n, q, _: np.full(n, q - 1, np.uint64),
    "0 and q - 1 at random": lambda n, q, rng: rng.choice(_words(0, q - 1), n),
    "around q / 2": lambda n, q, rng: rng.choice(_words(q // 2 - 1, q // 2, q // 2 + 1), n),
    "0 and q - 1 in turn": lambda n, q, _: np.tile(_words(0, q - 1), n // 2),
    "the constant q - 1": lambda n, q, _: _impulse(n, 0, q - 1),  # every evaluation is q - 1
    "an impulse": lambda n, _, rng: _impulse(n, int(rng.integers(n)), 1),
    "zeros": lambda n, _q, _rng: np.zeros(n, np.uint64),
}
# The oracles take seconds on operands with more residues than this, so they get fewer patterns.
_LARGE = 1 << 17
_PATTERNS_IF_LARGE = 4


def fill(ring: rs.Ring, pattern: str = "random", seed: int | Sequence[int] = 0) -> Words:
    generator = np.random.default_rng(seed)
    words = np.empty(ring.shape, np.uint64)
    for row in np.ndindex(ring.shape[:-1]):
        words[row] = PATTERNS[pattern](ring.n, ring.moduli[row[-1]], generator)
    return words


def rounds(types: Sequence[rs.Ring]) -> Iterator[tuple[str, list[Words]]]:
    """Yield a name and an input for each type: one pattern in all of them, then two at once."""
    large = sum(np.prod(ring.shape) for ring in types) > _LARGE
    for pattern in list(PATTERNS)[: _PATTERNS_IF_LARGE if large else None]:
        yield pattern, [fill(ring, pattern, i) for i, ring in enumerate(types)]
    if len(types) > 1 and not large:
        for pair in (("zeros", "all q - 1"), ("random", "an impulse")):
            yield " with ".join(pair), [fill(ring, pair[i % 2], i) for i, ring in enumerate(types)]
