"""The client's arithmetic, as functions of polynomials. Each is compiled, so it is constant-time.

Small signed coefficients arrive as words with a bias, in one limb of the carrier prime.
"""

import math

from ringsmith._client.sampling import ERROR_BIAS, TERNARY_BIAS
from ringsmith._he.types import Context, Type, moduli_of, scheme_of, span_of
from ringsmith._poly.conversions import centred_convert_basis, exact_convert_basis
from ringsmith._poly.limbs import divide_exactly, join_limbs, offset, take_limbs
from ringsmith._poly.ring import Ring, primes
from ringsmith._poly.values import Poly, intt, ntt, stack
from ringsmith._schemes.rlwe import in_form

DIGIT_BITS = 59  # of a coefficient of a plaintext, which may have several


def carrier(context: Context) -> Ring:
    return Ring(context.n, primes(context.n, [DIGIT_BITS + 2]))


def chain(context: Context) -> Ring:
    """The type of a secret key: the data primes and the special ones."""
    return Ring(context.n, context.moduli + context.special_moduli).eval


def level(kind: Type) -> Ring:
    return Ring(kind.context.n, moduli_of(kind)).eval


def plaintext(context: Context, digits: Poly) -> Poly:
    """The evaluation form of coefficients that are given as signed digits, with every limb."""
    signed = _small(digits, 1 << DIGIT_BITS, chain(context))
    low, *higher = (digit * (1 << DIGIT_BITS * j) for j, digit in enumerate(signed))
    return ntt(sum(higher, low))


def secret_powers(context: Context, ternary: Poly) -> Poly:
    """s and s^2."""
    s = ntt(_small(ternary, TERNARY_BIAS, chain(context)))
    return stack([s, s * s])


def key(context: Context, s: Poly, a: Poly, e: Poly, factors: Poly) -> Poly:
    """The b of a key (b, a), in which b + a s is the product of two factors, plus a little."""
    return factors[0] * factors[1] - a * s + _error(context, e, s.ring)


def encrypt(kind: Type, s: Poly, a: Poly, e: Poly, m: Poly) -> Poly:
    """`a` is in the ciphertext's form, and becomes its second part."""
    b = _error(kind.context, e, s.ring) - in_form(a, "eval") * s
    return _with_message(kind, stack([in_form(b, a.ring.form), a]), m)


def encrypt_publicly(kind: Type, key: Poly, ternary: Poly, errors: Poly, m: Poly) -> Poly:
    """As in SEAL, a special prime divides most of the noise away."""
    context, count, span = kind.context, len(kind.context.moduli), span_of(kind)
    limbs = [take_limbs(key, span.start, span.stop)]
    if context.special_moduli:
        limbs.append(take_limbs(key, count, count + 1))
    key = join_limbs(limbs)
    zero = key * ntt(_small(ternary, TERNARY_BIAS, key.ring)) + _error(context, errors, key.ring)
    if context.special_moduli:
        zero = scheme_of(context).divide_by_last(zero, 1, "eval")
    return _with_message(kind, zero, m)


def decrypt_digits(c: Poly, powers: Poly) -> Poly:
    """c0 + c1 s + ... as d0 + q0 (d1 + q1 (...)), where limb i holds the signed digit i."""
    x, digits = _phase(c, powers), []
    while len(x.ring.moduli) > 1:
        digit, rest = take_limbs(x, 0, 1), take_limbs(x, 1)
        x = divide_exactly(rest - centred_convert_basis(digit, rest.ring), digit.ring.moduli[0])
        digits.append(digit)
    return join_limbs([*digits, x])


def decrypt_slots(kind: Type, room: int, c: Poly, powers: Poly) -> tuple[Poly, Poly]:
    """The plaintext's evaluation form, and a polynomial that is zero for noise below Q/2^(room+2).

    With x = c0 + c1 s + ..., the signed remainder of x modulo Q is f m + t e in BGV, for the
    correction factor f. In BFV, that of t x is t e - Q m.
    """
    t, x = kind.context.plain_modulus, _phase(c, powers)
    unit = kind.correction_factor
    if kind.context.scheme == "bfv":
        x, unit = x * t, -math.prod(x.ring.moduli)
    signed = exact_convert_basis if kind.limbs > 1 else centred_convert_basis
    remainder, magnified = signed(x, [t]), signed(x * (2 << room), [t])
    return ntt(remainder * pow(unit, -1, t)), magnified - remainder * (2 << room)


def _phase(c: Poly, powers: Poly) -> Poly:
    c0, *higher = in_form(c, "eval")
    return intt(sum((part * powers[i] for i, part in enumerate(higher)), c0))


def _with_message(kind: Type, zero: Poly, m: Poly) -> Poly:
    scheme = scheme_of(kind.context)
    c0, c1 = in_form(zero, scheme.forms[0])
    if kind.context.plain_modulus:
        m = scheme.signed_message(m, c0.ring, kind.correction_factor)
    return stack([c0 + m, c1])


def _error(context: Context, e: Poly, ring: Ring) -> Poly:
    """In BGV it is a multiple of t."""
    signed = ntt(_small(e, ERROR_BIAS, ring))
    return signed * context.plain_modulus if context.scheme == "bgv" else signed


def _small(x: Poly, bias: int, ring: Ring) -> Poly:
    return centred_convert_basis(offset(x, -bias), ring)
