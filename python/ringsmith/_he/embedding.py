"""CKKS's slots as the values of a real polynomial, in a generator's order: j is at root^(g^j)."""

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
    n = coefficients.shape[-1]
    spectrum = np.fft.ifft(coefficients * _twist(n), norm="forward")
    return spectrum[..., exponents(n, generator)[: n // 2] // 2]


def coefficients_of_slots(values: Slots, generator: int) -> Floats:
    n = 2 * values.shape[-1]
    spectrum = np.empty((*values.shape[:-1], n), np.complex128)
    spectrum[..., exponents(n, generator) // 2] = np.concatenate([values, np.conj(values)], axis=-1)
    return np.asarray((np.fft.fft(spectrum, norm="forward") * np.conj(_twist(n))).real)


def rounded(values: Slots, scale: float, generator: int) -> Slots:
    """What is left of the values once they are encoded at this scale.

    Slots with a short period are those of a smaller ring, so one period is enough.
    """
    period = values.shape[-1]
    coefficients = coefficients_of_slots(np.tile(values, 2) if period == 1 else values, generator)
    return slots_of_coefficients(np.rint(coefficients * scale) / scale, generator)[..., :period]


@functools.cache
def exponents(n: int, generator: int) -> npt.NDArray[np.intp]:
    """generator^j for the first row of slots and its negative for the second, modulo 2N."""
    row = np.array([pow(generator, j, 2 * n) for j in range(n // 2)])
    return np.concatenate([row, 2 * n - row])


@functools.cache
def _twist(n: int) -> npt.NDArray[np.complex128]:
    return np.exp(1j * np.pi * np.arange(n) / n)
