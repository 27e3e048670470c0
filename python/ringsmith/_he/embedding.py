"""CKKS's slots as the values of a real polynomial, in a generator's order: j is at root^(g^j)."""

import functools
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from ringsmith._he.slots import Slots
from ringsmith._schemes import rlwe

Floats = npt.NDArray[np.float64]

_IN_CACHE = 1 << 15  # slots that are transformed at a time


class Motion(NamedTuple):
    """What an automorphism does to the slots."""

    steps: int  # to the left
    conjugates: bool


def motion(n: int, element: int, generator: int) -> Motion:
    """Every odd element is a power of the generator, or minus one."""
    steps = rlwe.rotation_steps(n, element, generator)
    if rlwe.rotation_element(n, steps, generator) == element:
        return Motion(steps, conjugates=False)
    return Motion(rlwe.rotation_steps(n, 2 * n - element, generator), conjugates=True)


def reordered(values: Slots, n: int, generator: int, to: int) -> Slots:
    """The slots of the polynomial whose value at root^(generator^j) is values[..., j].

    They are in the order of the generator `to`. Both are one period, of at least two slots.
    """
    period = max(2, values.shape[-1])
    order = 4 * period  # of the root of the smaller ring that has these slots
    theirs = np.array([pow(generator, j, order) for j in range(period)])
    spectrum = np.empty((*values.shape[:-1], order // 2), values.dtype)
    spectrum[..., theirs // 2], spectrum[..., (order - theirs) // 2] = values, np.conj(values)
    return spectrum[..., exponents(n, to)[:period] % order // 2]


def slots_of_coefficients(coefficients: Floats, generator: int) -> Slots:
    """At a root^e with e = 1 mod 4, X^(N/2) is i. So a transform of half the length is enough."""
    n = coefficients.shape[-1]
    places, _, signs = _half_spectrum(n, generator)
    folded = coefficients[..., : n // 2] + 1j * coefficients[..., n // 2 :]
    values = np.fft.ifft(folded * _twist(n), norm="forward").take(places, axis=-1)
    values.imag *= signs
    return values


def coefficients_of_slots(values: Slots, generator: int) -> Floats:
    n = 2 * values.shape[-1]
    _, slots, signs = _half_spectrum(n, generator)
    spectrum = values.take(slots, axis=-1).astype(np.result_type(values, float), copy=False)
    if np.iscomplexobj(spectrum):
        spectrum.imag *= signs[slots]
    folded = np.fft.fft(spectrum, norm="forward") * np.conj(_twist(n))
    return np.concatenate([folded.real, folded.imag], axis=-1)


def rounded(values: Slots, scale: float, generator: int) -> Slots:
    """What is left of the values once they are encoded at this scale.

    Slots with a short period are those of a smaller ring, so one period is enough.
    """
    period = values.shape[-1]
    found = np.empty(values.shape, np.complex128)
    rows = values.reshape(-1, period)
    step = -(-_IN_CACHE // period)
    for i in range(0, len(rows), step):
        coefficients = coefficients_of_slots(
            np.tile(rows[i : i + step], 1 + (period == 1)), generator
        )
        whole = np.rint(coefficients * scale) / scale
        found.reshape(-1, period)[i : i + step] = slots_of_coefficients(whole, generator)[
            :, :period
        ]
    return found


@functools.cache
def exponents(n: int, generator: int) -> npt.NDArray[np.intp]:
    """generator^j for the first row of slots and its negative for the second, modulo 2N."""
    row = np.array([pow(generator, j, 2 * n) for j in range(n // 2)])
    return np.concatenate([row, 2 * n - row])


@functools.cache
def _half_spectrum(n: int, generator: int) -> tuple[Slots, Slots, Slots]:
    """For each slot the t of its root^(4t + 1), the slot of each t, and -1 for a conjugate."""
    own = exponents(n, generator)[: n // 2]
    signs = 2 - own % 4
    places = own * signs % (2 * n) // 4
    return places, np.argsort(places), signs


@functools.cache
def _twist(n: int) -> npt.NDArray[np.complex128]:
    return np.exp(1j * np.pi * np.arange(n // 2) / n)
