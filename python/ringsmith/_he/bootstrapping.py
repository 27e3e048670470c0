"""What the passes know of a bootstrap. Its circuit is in `_circuits.bootstrap`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ringsmith._he.graph import Call
from ringsmith._he.slots import Slots
from ringsmith._he.types import Type

# q0 over the scale. The noise grows with it, and the bend of the sine falls with its square.
RATIO = 2**12
# The sine takes x to x - b x^3. Stretching that by 1 + 3b/4 leaves an error of b/4 on [-1, 1].
STRETCH = 1 + (2 * math.pi / RATIO) ** 2 / 8
# A bootstrap is still precise for values of this size.
SLACK = 1.125


@dataclass(frozen=True)
class Bootstrap(Call):
    """The detail of a "bootstrap" node. Its operand has real and imaginary parts in [-1, 1]."""

    is_real: bool = False  # whether it drops the imaginary parts, and saves half of EvalMod
    noise: float = 0  # the deviation of the error that differs from call to call
    bias: float = 0  # that of the error that rounded diagonals give the same values every time


# Makes the bootstrap of a type that has no level left, for real values or for any.
Builder = Callable[[Type, bool], Bootstrap]


class Range(NamedTuple):
    """The detail of a recording's "bootstrap", once it is placed. The radii are powers of two."""

    radius: int  # of its operand's real and imaginary parts
    widest: int  # of all the program's bootstraps, which then share a circuit
    is_real: bool
    spare: int = 0  # the levels of its result that nothing uses


def bent(x: Slots, *, is_real: bool) -> Slots:
    """What a bootstrap would give if it had no noise."""
    real, imaginary = (
        STRETCH * RATIO / (2 * np.pi) * np.sin(2 * np.pi / RATIO * part)
        for part in (x.real, x.imag)
    )
    return np.asarray(real if is_real else real + 1j * imaginary)
