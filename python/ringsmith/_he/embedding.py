"""CKKS's slots as the values of a real polynomial, in SEAL's order: slot j is at root^(3^j)."""

import functools
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from ringsmith._he.slots import Slots
from ringsmith._schemes import rlwe

Floats = npt.NDArray[np.float64]


class Motion(NamedTuple):
    """What an automorphism does to the slots."""

    steps: int  # to the left
    conjugates: bool


def motion(n: int, element: int) -> Motion:
    """Every odd element is a power of the generator, or minus one."""
    steps = rlwe.rotation_steps(n, element)
    if rlwe.rotation_element(n, steps) == element:
        return Motion(steps, conjugates=False)
    return Motion(rlwe.rotation_steps(n, 2 * n - element), conjugates=True)


def reordered(values: Slots, n: int, generator: int) -> Slots:
    """The slots of the polynomial whose value at root^(generator^j) is values[..., j].

    Both are one period, of at least two slots.
    """
    period = max(2, values.shape[-1])
    order = 4 * period  # of the root of the smaller ring that has these slots
    theirs = np.array([pow(generator, j, order) for j in range(period)])
    spectrum = np.empty((*values.shape[:-1], order // 2), values.dtype)
    spectrum[..., theirs // 2], spectrum[..., (order - theirs) // 2] = values, np.conj(values)
    return spectrum[..., exponents(n)[:period] % order // 2]


def slots_of_coefficients(coefficients: Floats) -> Slots:
    n = coefficients.shape[-1]
    spectrum = np.fft.ifft(coefficients * _twist(n), norm="forward")
    return spectrum[..., exponents(n)[: n // 2] // 2]


def coefficients_of_slots(values: Slots) -> Floats:
    n = 2 * values.shape[-1]
    spectrum = np.empty((*values.shape[:-1], n), np.complex128)
    spectrum[..., exponents(n) // 2] = np.concatenate([values, np.conj(values)], axis=-1)
    return np.asarray((np.fft.fft(spectrum, norm="forward") * np.conj(_twist(n))).real)


def rounded(values: Slots, scale: float) -> Slots:
    """What is left of the values once they are encoded at this scale.

    Slots with a short period are those of a smaller ring, so one period is enough.
    """
    period = values.shape[-1]
    coefficients = coefficients_of_slots(np.tile(values, 2) if period == 1 else values)
    return slots_of_coefficients(np.rint(coefficients * scale) / scale)[..., :period]


@functools.cache
def exponents(n: int) -> npt.NDArray[np.intp]:
    """3^j for the first row of slots and -3^j for the second, modulo 2N."""
    row = np.array([pow(3, j, 2 * n) for j in range(n // 2)])
    return np.concatenate([row, 2 * n - row])


@functools.cache
def _twist(n: int) -> npt.NDArray[np.complex128]:
    return np.exp(1j * np.pi * np.arange(n) / n)
