"""From slots to a polynomial and back, in the order of the context's generator."""

import functools
import math
from typing import Any

import numpy as np
import numpy.typing as npt

from ringsmith._base.errors import InputError
from ringsmith._base.words import Words
from ringsmith._client import formulas, kernels
from ringsmith._client.formulas import DIGIT_BITS
from ringsmith._he import embedding, scales
from ringsmith._he.graph import Constant
from ringsmith._he.slots import Slots
from ringsmith._he.types import Context, Type, headroom_bits, scheme_of, span_of, spares_monomials
from ringsmith._poly.ring import Ring
from ringsmith._poly.values import intt
from ringsmith._schemes import host_arithmetic

Indices = npt.NDArray[np.intp]
Coefficients = npt.NDArray[Any]

# A CKKS value is below 2 to this power, which bounds the limbs that decryption reads.
VALUE_BITS = 128


def plaintext(kind: Type, values: Slots) -> Words:
    """The words of a plaintext argument, for the level and scale of `kind`."""
    context = kind.context
    if context.plain_modulus:
        return signed(context, _coefficients(context, values))
    require_room(kind, values)
    return _evaluated(context, _digits(context, values, kind.scale))[span_of(kind)]


def require_room(kind: Type, values: Slots) -> None:
    limit = 2 ** min(VALUE_BITS, headroom_bits(kind))
    if kind.context.scheme == "ckks" and not (np.abs(values) < limit).all():
        raise InputError(
            f"at a scale of {scales.text(kind.scale)}, {kind.limbs} limbs hold values below "
            f"{limit:.3g}; make the values or the scale smaller"
        )


def plain_constant(context: Context, given: Constant) -> Words:
    """The words of a BFV or BGV constant that keeps the form of a plaintext."""
    return signed(context, _coefficients(context, given.values))


def coefficients(context: Context, given: Constant, index: tuple[int, ...]) -> Coefficients:
    """Those of one polynomial of a constant, at its degree: floats in CKKS, and else integers."""
    degree, values = given.degree or context.n, given.values[index]
    if context.scheme == "ckks":
        period = np.resize(values, degree // 2)
        return embedding.coefficients_of_slots(period, context.conventions.generator) * given.scale
    m = _coefficients(context, np.resize(values, context.slots) if given.shape else values)
    return _lifted(context, m, 2**64, given.limbs or 0).view(np.int64)[:: context.n // degree]


def digits(numbers: Coefficients, bits: int, count: int) -> npt.NDArray[np.int64]:
    """The signed digits of the nearest integers, the lowest first."""
    found, rest = np.empty((count, len(numbers)), np.int64), numbers
    for j in reversed(range(count)):
        unit = 1 << bits * j
        digit = rest // unit if numbers.dtype == np.int64 else np.rint(rest * (1 / unit))
        found[j], rest = digit, rest - digit * numbers.dtype.type(unit)
    return found


def signed(context: Context, m: Words) -> Words:
    """Coefficients modulo t, as their centred values in the one limb of a plaintext."""
    scheme = scheme_of(context)
    (prime,) = scheme.plaintext_type(scheme.ring).moduli
    return _lifted(context, m, prime, len(context.moduli)).reshape(1, context.n)


def slots_of_values(context: Context, values: Words) -> Slots:
    """The slots of a plaintext in evaluation form modulo t."""
    return values.ravel()[_places(context.n, context.conventions.generator)].astype(np.int64)


def permutation(n: int, element: int) -> Indices:
    """X -> X^element in evaluation form, as the source of each entry."""
    reverse = _bit_reversal(n)
    return reverse[(2 * reverse + 1) * element % (2 * n) // 2]


def _lifted(context: Context, m: Words, carrier: int, limbs: int) -> Words:
    """The integers that stand for coefficients modulo t, modulo the carrier."""
    if context.manual and context.conventions.rounding == "floor":
        return m
    spare = spares_monomials(context, limbs)
    return host_arithmetic.centre(m, context.plain_modulus, carrier, spare_monomials=spare)


def _coefficients(context: Context, values: Slots) -> Words:
    """The coefficients modulo t. One number is a constant polynomial, which needs no slots."""
    words = np.zeros(context.n, np.uint64)
    if values.ndim == 0:
        words[0] = values
        return words
    words[_places(context.n, context.conventions.generator)] = values
    ring = Ring(context.n, [context.plain_modulus]).eval
    return kernels.run(intt, operands=[(ring, words)])[0].ravel()


def _digits(context: Context, values: Slots, scale: float) -> npt.NDArray[np.int64]:
    """The signed digits of the nearest integer polynomial. Two digits serve ordinary values."""
    values = np.resize(values, context.n // 2)
    rest = embedding.coefficients_of_slots(values, context.conventions.generator) * scale
    return digits(rest, DIGIT_BITS, max(2, math.frexp(np.abs(rest).max())[1] // DIGIT_BITS + 1))


def _evaluated(context: Context, digits: npt.NDArray[np.int64]) -> Words:
    biased = (digits + (1 << DIGIT_BITS)).view(np.uint64)
    ring = formulas.carrier(context).array(len(digits))
    return kernels.run(formulas.plaintext, context, operands=[(ring, biased)])[0]


@functools.cache
def _places(n: int, generator: int) -> Indices:
    """Where each slot lies in evaluation form."""
    return _bit_reversal(n)[embedding.exponents(n, generator) // 2]


@functools.cache
def _bit_reversal(n: int) -> Indices:
    return np.arange(n).reshape((2,) * (n.bit_length() - 1)).T.ravel()
