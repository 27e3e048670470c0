"""The choices in which HE libraries differ, though their schemes are the same.

A library's roots of unity, Montgomery form and direction of rotation keys are not among them. Those
only rearrange a file's residues, so its reader converts them.
"""

from dataclasses import dataclass
from typing import Literal, get_args

from ringsmith._base.errors import ParameterError
from ringsmith._poly.conversions import (
    centred_convert_basis,
    exact_convert_basis,
    fast_convert_basis,
)
from ringsmith._poly.ring import Ring
from ringsmith._poly.values import Poly

# The integer that stands for several residues, in ModUp and ModDown. S is the unreduced CRT sum.
Rounding = Literal[
    "balanced",  # S of centred residues; with one special prime, as SEAL has it
    "exact",  # the centred remainder itself
    "floor",  # S of residues from 0 up; nor is a plaintext centred
]
# When a rotation maps X to X^g. That does not commute with digits whose mean is not zero.
Automorphism = Literal["first", "after_mod_up"]
# The scale, or BGV's correction factor, that the library expects of a ciphertext on each level.
Scales = Literal[
    "any",
    "fixed",  # the same on every level
    "flexible",  # s^2 / q below a level of scale s; BGV starts with the last prime
    "extended",  # likewise, but a fresh ciphertext awaits a rescaling by one more prime
]


@dataclass(frozen=True)
class Conventions:
    """The defaults are SEAL's."""

    generator: int = 3  # slot j is the value at root^(generator^j)
    digit_size: int = 0  # in limbs; 0 stands for the number of special primes
    rounding: Rounding = "balanced"
    automorphism: Automorphism = "first"
    scales: Scales = "any"
    divides_fresh_noise: bool = True  # by a special prime, in encryption with the public key
    slots: int = 0  # in CKKS, a power of two after which the values repeat; 0 stands for N/2

    def __post_init__(self) -> None:
        if not (
            type(self.generator) is type(self.digit_size) is type(self.slots) is int
            and self.generator in {3, 5}
            and self.digit_size >= 0
            and self.slots >= 0
            and self.slots.bit_count() <= 1
            and self.rounding in get_args(Rounding)
            and self.automorphism in get_args(Automorphism)
            and self.scales in get_args(Scales)
        ):
            raise ParameterError(f"these conventions are not known: {self}")

    @property
    def are_seals(self) -> bool:
        """Whether slots and keys are laid out as in SEAL."""
        return self.layout == Conventions()

    @property
    def layout(self) -> "Conventions":
        """The order of slots and the shape of keys, without which operations would be wrong."""
        return Conventions(self.generator, self.digit_size)


def representative(x: Poly, basis: Ring, rounding: Rounding) -> Poly:
    """An integer that has x's residues, in another basis."""
    if rounding == "floor":
        return fast_convert_basis(x, basis)
    if len(x.ring.moduli) == 1:
        return centred_convert_basis(x, basis)
    if rounding == "exact":
        return exact_convert_basis(x, basis)
    return fast_convert_basis(x, basis, balanced=True)
