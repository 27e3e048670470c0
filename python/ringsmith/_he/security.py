"""The classical security of a ring with a uniform ternary secret and errors of deviation 3.2."""

LEAST = 128

# The most bits in the product of all the primes, special ones included, for N = 2^10 to 2^17.
# Table 1 of Albrecht and others, "Homomorphic Encryption Standard", and from 2^16 on OpenFHE's.
_MAX_BITS = {
    128: (27, 54, 109, 218, 438, 881, 1747, 3523),
    192: (19, 37, 75, 152, 305, 611, 1199, 2411),
    256: (14, 29, 58, 118, 237, 476, 929, 1866),
}
# What is proposed keeps to the tighter table of Bossuat and others, "Security Guidelines for
# Implementing Homomorphic Encryption" (2024).
_PROPOSED_BITS = (26, 53, 106, 214, 430, 868, 1747, 3523)
# Bootstrapping has one key under a secret with 32 nonzero coefficients. Dumezy's "sparse key
# estimate" gives such a secret 128 bits of security up to this modulus, at this N.
LEAST_SPARSE_DEGREE, MAX_SPARSE_BITS = 2**16, 349
_DEGREES = [1 << log for log in range(10, 18)]


def max_bits(n: int, strength: int = LEAST) -> int:
    return _MAX_BITS[strength][_DEGREES.index(n)] if n in _DEGREES else 0


def proposed_bits(n: int) -> int:
    return _PROPOSED_BITS[_DEGREES.index(n)]


def of_modulus(n: int, bits: int) -> int | None:
    """The security of a modulus of this many bits: 128, 192 or 256, or None for less."""
    return max((strength for strength in _MAX_BITS if bits <= max_bits(n, strength)), default=None)


def shortfall(n: int, bits: int) -> str:
    enough = next((degree for degree in _DEGREES if max_bits(degree) >= bits), None)
    fewer = f"use at most {max_bits(n)} bits, " if max_bits(n) else ""
    larger = f"raise n to {enough}, " if enough else ""
    return (
        f"primes of {bits} bits in all give less than {LEAST}-bit security at N = {n}; "
        f"{fewer}{larger}or pass insecure=True for a test"
    )
