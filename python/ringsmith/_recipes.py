"""The programs that the command line knows by name."""

import operator
from dataclasses import dataclass

from ringsmith._poly import Program, intt, ntt
from ringsmith._ring import Form
from ringsmith._schemes import bgv, ckks

_POLYNOMIAL = ()
_CIPHERTEXT = (2,)


@dataclass(frozen=True)
class Recipe:
    program: Program
    inputs: tuple[tuple[int, ...], ...]  # the leading axes of each
    forms: tuple[Form, ...]  # that the inputs may have; the first is the default
    allows_cyclic: bool = False


RECIPES = {
    "poly.ntt": Recipe(ntt, (_POLYNOMIAL,), ("coeff",), allows_cyclic=True),
    "poly.intt": Recipe(intt, (_POLYNOMIAL,), ("eval",), allows_cyclic=True),
    "poly.multiply": Recipe(
        operator.mul, (_POLYNOMIAL, _POLYNOMIAL), ("coeff", "eval"), allows_cyclic=True
    ),
    "bgv.multiply": Recipe(bgv.multiply, (_CIPHERTEXT, _CIPHERTEXT), ("eval", "coeff")),
    "ckks.multiply": Recipe(ckks.multiply, (_CIPHERTEXT, _CIPHERTEXT), ("eval",)),
}
