"""Operations that tell the limbs of a polynomial apart. They work in either form."""

import itertools
from collections.abc import Iterable
from typing import SupportsIndex

from ringsmith._base.errors import CompileError
from ringsmith._poly.ring import integers, with_fields, with_limbs, with_moduli
from ringsmith._poly.values import Poly, integer, polynomials, record, require_type


def take_limbs(a: Poly, start: SupportsIndex, stop: SupportsIndex | None = None) -> Poly:
    """The limbs from `start` up to `stop`, or to the end. A negative bound counts from the end."""
    polynomials("take limbs of", [a])
    count = len(a.ring.moduli)
    bounds = [
        integer(b, "a bound must be an integer") for b in (start, count if stop is None else stop)
    ]
    first, end = (bound + count if bound < 0 else bound for bound in bounds)
    if not 0 <= first < end <= count:
        raise CompileError(f"cannot take limbs {bounds[0]} up to {bounds[1]} of {count}")
    if end - first == count:
        return a
    return record("take_limbs", [a], f" from {first}", result=with_limbs(a.ring, first, end))


def select_limbs(a: Poly, moduli: Iterable[int]) -> Poly:
    """The limbs that have these moduli, in this order."""
    places = enumerate(map(a.ring.moduli.index, moduli))
    runs = (list(run) for _, run in itertools.groupby(places, lambda pair: pair[1] - pair[0]))
    return join_limbs(take_limbs(a, run[0][1], run[-1][1] + 1) for run in runs)


def join_limbs(parts: Iterable[Poly]) -> Poly:
    """The limbs of all the parts, one after another. No two may have the same modulus."""
    polys = polynomials("join", list(parts))
    rings = [poly.ring for poly in polys]
    if len({ring.roots is None for ring in rings}) > 1:
        raise CompileError("cannot join rings unless all of them state their roots, or none does")
    moduli = [q for ring in rings for q in ring.moduli]
    roots = tuple(root for ring in rings for root in ring.roots or ())
    result = with_moduli(rings[0], moduli, roots or None)
    for ring in rings:
        require_type("join", result, with_fields(ring, moduli=result.moduli, roots=result.roots))
    return record("join_limbs", polys, result=result) if len(polys) > 1 else polys[0]


def scale_limbs(a: Poly, constants: Iterable[SupportsIndex]) -> Poly:
    """Multiply limb i by constant i, which may be any integer."""
    polynomials("scale", [a])
    factors, moduli = integers(constants, "the constants"), a.ring.moduli
    if len(factors) != len(moduli):
        raise CompileError(f"{len(moduli)} limbs need as many constants, not {len(factors)}")
    return record("scale", [a], f" by {[c % q for c, q in zip(factors, moduli, strict=True)]}")


def divide_exactly(a: Poly, divisor: int) -> Poly:
    """a / divisor, for an `a` that stands for a multiple of it."""
    return scale_limbs(a, [pow(divisor, -1, q) for q in a.ring.moduli])


def offset(a: Poly, term: int) -> Poly:
    """Add an integer to each of the N entries."""
    return record("offset", [a], f" by {[term % q for q in a.ring.moduli]}")
