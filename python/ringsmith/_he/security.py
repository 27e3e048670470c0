"""The classical security of a ring with a uniform ternary secret and errors of deviation 3.2."""

import itertools

LEAST = 128

# The most bits in the product of all the primes, special ones included, for N = 2^10 to 2^15.
# From table 1 of Albrecht and others, "Homomorphic Encryption Standard".
_MAX_BITS = {
    128: (27, 54, 109, 218, 438, 881),
    192: (19, 37, 75, 152, 305, 611),
    256: (14, 29, 58, 118, 237, 476),
}
_FIRST_DEGREE = 2**10


def max_bits(n: int, level: int = LEAST) -> int:
    """Beyond the table, each doubling of N doubles the bound. Within it, each does no less."""
    if n < _FIRST_DEGREE:
        return 0
    row, doublings = _MAX_BITS[level], (n // _FIRST_DEGREE).bit_length() - 1
    last = min(doublings, len(row) - 1)
    return row[last] << (doublings - last)


def level(n: int, bits: int) -> int | None:
    """128, 192 or 256, or None for less."""
    return max((level for level in _MAX_BITS if bits <= max_bits(n, level)), default=None)


def shortfall(n: int, bits: int) -> str:
    enough = next(1 << log for log in itertools.count() if max_bits(1 << log) >= bits)
    fewer = f"use at most {max_bits(n)} bits, " if max_bits(n) else ""
    return (
        f"primes of {bits} bits in all give less than {LEAST}-bit security at N = {n}; "
        f"{fewer}raise n to {enough}, or pass insecure=True for a test"
    )
