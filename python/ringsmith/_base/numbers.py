"""The number theory that choosing and checking a ring needs."""

import functools
import itertools
from collections.abc import Iterator

# With these bases the Miller-Rabin test is exact below 3 * 10^23.
_WITNESSES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)


@functools.lru_cache(maxsize=4096)
def is_prime(q: int) -> bool:
    """Decide exactly, for q below 2^64."""
    if q < 2 or any(q % p == 0 for p in _WITNESSES):
        return q in _WITNESSES
    twos = ((q - 1) & (1 - q)).bit_length() - 1
    for witness in _WITNESSES:
        x = pow(witness, (q - 1) >> twos, q)
        if x != 1 and all(pow(x, 1 << i, q) != q - 1 for i in range(twos)):
            return False
    return True


def descending_primes(bits: int, order: int) -> Iterator[int]:
    """Yield the primes of exactly `bits` bits that are 1 modulo `order`, largest first."""
    largest = ((1 << bits) - 2) // order * order + 1
    return filter(is_prime, range(largest, 1 << (bits - 1), -order))


def prime_above(bound: int, order: int) -> int:
    """The least prime over `bound` that is 1 modulo `order`."""
    return next(filter(is_prime, itertools.count(bound + -bound % order + 1, order)))


@functools.lru_cache(maxsize=4096)
def least_root(order: int, q: int) -> int:
    """The smallest primitive root of unity of this order, a power of two, modulo the prime q."""
    powers = (pow(base, (q - 1) // order, q) for base in itertools.count(2))
    root = next(power for power in powers if is_primitive_root(power, order, q))
    square = root * root % q
    return min(itertools.accumulate(range(order // 2), lambda x, _: x * square % q, initial=root))


def is_primitive_root(root: int, order: int, q: int) -> bool:
    """Say whether `root` has exactly this order modulo the prime q. The order is a power of two."""
    return pow(root, order // 2, q) == q - 1
