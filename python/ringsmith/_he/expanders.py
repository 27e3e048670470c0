"""The kernels that turn the coefficients of a program's constants into its operands.

A program has one for each degree among its constants. It takes one polynomial, and gives its
evaluation form modulo all the primes that those constants have.
"""

import functools
import math
from collections import defaultdict
from collections.abc import Iterable

from ringsmith._driver.compiler import Source
from ringsmith._poly.conversions import centred_convert_basis
from ringsmith._poly.limbs import offset
from ringsmith._poly.ring import Ring, primes, with_moduli
from ringsmith._poly.values import Poly, ntt, trace

# A coefficient comes as signed digits, each with a bias of 2 to this power. They fit 32-bit words.
DIGIT_BITS = 29
# Nearly all constants need no more, so that other values are served by the same kernel.
_LEAST_DIGITS = 3


def sources(constants: Iterable[tuple[Ring, float]]) -> tuple[Source, ...]:
    """For constants of these types, whose coefficients are at most this large."""
    roots: defaultdict[int, dict[int, int | None]] = defaultdict(dict)  # by degree and prime
    bits = 0
    for ring, largest in constants:
        roots[ring.n] |= zip(ring.moduli, ring.roots or [None] * len(ring.moduli), strict=True)
        bits = max(bits, math.frexp(largest)[1])
    digits = max(_LEAST_DIGITS, bits // DIGIT_BITS + 1)
    found = []
    for n, own in sorted(roots.items()):
        carrier, moduli = Ring(n, primes(n, [DIGIT_BITS + 2])), sorted(own)
        ring = with_moduli(carrier, moduli, tuple(r for q in moduli if (r := own[q])) or None)
        text = trace(functools.partial(_expand, ring), "expand", [carrier.array(digits)])
        found.append(Source(text, "expand"))
    return tuple(found)


def _expand(ring: Ring, digits: Poly) -> Poly:
    signed = centred_convert_basis(offset(digits, -(1 << DIGIT_BITS)), ring)
    low, *higher = (digit * (1 << DIGIT_BITS * j) for j, digit in enumerate(signed))
    return ntt(sum(higher, low))
