"""Estimates the noise of BFV and BGV ciphertexts while a program is traced.

Noise is log2 of the deviation of a coefficient of c0 + c1 s, times t in BFV. Decryption fails in
both schemes once a coefficient passes Q/2. Terms are taken to be fully correlated, since a program
may well add a value to itself.
"""

import math

from ringsmith._he.types import Context, Type, capacity_bits

NONE = -math.inf  # of a plaintext
ERROR_DEVIATION = 3.24  # of the centred binomial distribution of 21 pairs of coins
_TAIL = math.log2(6)  # no coefficient is expected beyond this many deviations


def budget(kind: Type, noise: float) -> float:
    """The bits by which the noise may yet grow."""
    return capacity_bits(kind.context, kind.limbs) - _TAIL - noise


def shortfall(context: Context, bits: float) -> str:
    """What to tell a user of a negative budget."""
    return (
        f"the noise is estimated to pass what the modulus holds by {math.ceil(-bits)} bits; "
        "add primes to bits, choose a smaller plain modulus, or let "
        f"{type(context).__name__}.propose choose the parameters"
    )


def total(*terms: float) -> float:
    top = max(terms)
    return top if top == NONE else top + math.log2(sum(2 ** (term - top) for term in terms))


def rounding(context: Context) -> float:
    """t (r0 + r1 s), the noise that a division by a prime or a public-key encryption adds."""
    mean_square = 1 / 3 if context.scheme == "bgv" else 1 / 12  # r is in [0, 1), or centred
    return _plain(context) + math.log2(mean_square * (1 + 2 * context.n / 3)) / 2


def times(noise: float, factor: int) -> float:
    return noise + math.log2(max(abs(factor), 1))


def times_plaintext(context: Context, noise: float) -> float:
    """The plaintext's N coefficients are taken to be uniform in [-t/2, t/2)."""
    return noise + _plain(context) + math.log2(context.n / 12) / 2


def product(context: Context, a: float, b: float) -> float:
    if context.scheme == "bgv":
        # Roundings are not centred, so they gather in a few slots, which both factors share.
        return a + b + math.log2(context.n) - 1
    # Each noise meets t (c0 + c1 s) / Q of the other factor. Powers of s have heavy tails.
    return total(a, b) + rounding(context) + math.log2(context.n) / 2 + 1


def rescaled(kind: Type, noise: float) -> float:
    """The noise after a division by the last prime."""
    return total(noise - math.log2(kind.context.moduli[kind.limbs - 1]), rounding(kind.context))


def switched(kind: Type, noise: float) -> float:
    """The noise after a key switch, which adds the digits times the keys' errors, over P."""
    context, size = kind.context, len(kind.context.special_moduli)
    digits = total(*digit_excess(context, kind.limbs))
    added = digits + _plain(context) + math.log2(ERROR_DEVIATION * size * math.sqrt(context.n / 3))
    return total(noise, added, times(rounding(context), size))


def digit_excess(context: Context, limbs: int) -> list[float]:
    """log2 of each digit's modulus over P."""
    widths = [math.log2(q) for q in context.moduli[:limbs]]
    size, special = len(context.special_moduli), math.log2(math.prod(context.special_moduli))
    return [sum(widths[first : first + size]) - special for first in range(0, limbs, size)]


def _plain(context: Context) -> float:
    return math.log2(context.plain_modulus or 1)
