"""Base conversions: each makes an integer of every coefficient, and reduces it by other moduli.

Q is the product of the operand's moduli q_i, [x]_m lies in [0, m), and S is the unreduced CRT sum

    S(x) = sum over i of [x (Q/q_i)^-1]_(q_i) Q/q_i,

which for L moduli is [x]_Q + kQ with 0 <= k < L. A balanced conversion takes each residue in that
sum between -q_i/2 and q_i/2 instead, so that S has mean zero.
"""

import math
from collections.abc import Iterable
from typing import SupportsIndex

from ringsmith._base.errors import CompileError
from ringsmith._poly.limbs import divide_exactly, take_limbs
from ringsmith._poly.ring import MAX_BITS, Ring, with_axis, with_moduli
from ringsmith._poly.values import Poly, polynomials, record

# The moduli of a result. A ring gives its roots too.
Basis = Iterable[SupportsIndex] | Ring


def fast_convert_basis(a: Poly, moduli: Basis, *, balanced: bool = False) -> Poly:
    """The unreduced CRT sum S(a): the value in [0, Q), plus fewer than L times Q."""
    return record("fast_convert", [a], " balanced" * balanced, result=_result(a, moduli))


def centred_convert_basis(a: Poly, moduli: Basis) -> Poly:
    """S(a + floor(Q/2)) - floor(Q/2). From one limb, that is the value in [-Q/2, Q/2)."""
    return record("centred_convert", [a], result=_result(a, moduli))


def exact_convert_basis(a: Poly, moduli: Basis) -> Poly:
    """The signed value itself, if its size is at most Q/2 - L Q/m, for the last modulus m."""
    result = _result(a, moduli)
    if len(a.ring.moduli) < 2:
        raise CompileError("an exact conversion needs two limbs; centred_convert_basis takes one")
    if a.ring.moduli[-1] >> MAX_BITS:
        return _exact_in_steps(a, result)
    return record("exact_convert", [a], result=result)


def convert_to_multiple(a: Poly, moduli: Basis, m: int, *, centred: bool = False) -> Poly:
    """S(a) + Q [-S(a) Q^-1]_m, a multiple of m. If `centred`, the remainder is in [-m/2, m/2)."""
    details = f" of {m}{' centred' if centred else ''}"
    return record("convert_to_multiple", [a], details, result=_result(a, moduli))


def remainder(a: Poly, moduli: Basis, factor: int, term: int, m: int) -> Poly:
    """[factor S(a) + term]_m."""
    details = f" times {factor % m} plus {term % m} modulo {m}"
    return record("remainder", [a], details, result=_result(a, moduli))


def raise_digits(a: Poly, moduli: Basis, size: int, *, balanced: bool = False) -> Poly:
    """S of each run of `size` limbs, along a new last leading axis. The last may be shorter."""
    digits = -(-len(a.ring.moduli) // size)
    result = with_axis(_result(a, moduli), len(a.ring.axes), digits)
    return record("raise_digits", [a], f" of {size}{' balanced' * balanced}", result=result)


def _exact_in_steps(a: Poly, moduli: Basis) -> Poly:
    """Shenoy and Kumaresan's correction, for a last modulus too wide for `poly.exact_convert`."""
    count = len(a.ring.moduli) - 1
    base, last = take_limbs(a, 0, count), take_limbs(a, count, count + 1)
    product = math.prod(base.ring.moduli)
    excess = divide_exactly(fast_convert_basis(base, last.ring) - last, product)
    return fast_convert_basis(base, moduli) - centred_convert_basis(excess, moduli) * product


def _result(a: Poly, basis: Basis) -> Ring:
    polynomials("convert", [a])
    if a.ring.form != "coeff":
        raise CompileError(
            "a base conversion takes coefficient form, but its operand is in evaluation form"
        )
    if not isinstance(basis, Ring):
        return with_moduli(a.ring, basis)
    if (basis.n, basis.cyclic) != (a.ring.n, a.ring.cyclic):
        raise CompileError("the rings of one program must agree in N and in being cyclic")
    return with_moduli(a.ring, basis.moduli, basis.roots)
