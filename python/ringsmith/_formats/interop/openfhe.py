"""OpenFHE's files, as the arguments, keys and results of a program.

OpenFHE knows a ciphertext's scale, or BGV's correction factor, by its level and its degree: 1, or 2
for a product that awaits rescaling. It does not compare the stored scales before it adds.
"""

import math
from dataclasses import replace

from ringsmith._base import locations
from ringsmith._formats.interop import native
from ringsmith._formats.interop.common import InteropFormat
from ringsmith._he import noise, scales
from ringsmith._he.passes.expected_factors import due_factor, is_ready
from ringsmith._he.types import Type, has_extra_prime, scale_at
from ringsmith._schemes.conventions import Conventions

# OpenFHE computes its levels' scales with floats, and each level doubles their rounding error.
_SCALE_TOLERANCE = 2.0**-26
_NO_FURTHER = "it decrypts rightly, but OpenFHE must not compute with it"


class OpenFhe(InteropFormat):
    name = "OpenFHE"
    conventions = Conventions(
        generator=5, rounding="floor", automorphism="after_mod_up", divides_fresh_noise=False
    )

    def as_expected(self, result: native.Ciphertext, kind: Type) -> native.Ciphertext:
        return (_with_factor if kind.context.plain_modulus else _with_scale)(result, kind)


def _with_scale(result: native.Ciphertext, kind: Type) -> native.Ciphertext:
    context, usual = kind.context, scale_at(kind.context, kind.limbs)
    if has_extra_prime(kind):
        degree, expected = 2, context.ciphertext().scale
    else:
        degree = max(1, round(math.log2(kind.scale) / math.log2(usual)))
        expected = usual**degree
    ratio = kind.scale / expected
    if context.conventions.scales != "fixed":
        if abs(ratio - 1) > _SCALE_TOLERANCE:
            locations.warn(
                f"a result's scale is {ratio:.9g} times that of its level: {_NO_FURTHER}"
            )
        return replace(result, scale_degree=degree)
    # A fixed technique takes every prime for a power of two, so its own results drift too.
    levels = scales.level_scales(usual, context.moduli)[kind.limbs - 1 :]
    drift = max(abs(scale / usual - 1) for scale in levels)
    if abs(ratio - 1) > 2 * degree * drift + _SCALE_TOLERANCE:
        locations.warn(
            f"OpenFHE will decrypt {ratio:.9g} times a result, since a FIXED technique ignores "
            "its scale; choose a FLEXIBLE technique"
        )
    return replace(result, scale=expected, scale_degree=degree)


def _with_factor(result: native.Ciphertext, kind: Type) -> native.Ciphertext:
    """The compiler has given the result one of its level's factors, if its noise allowed that."""
    if is_ready(kind, noise.of_type(kind)):
        return result
    if kind.correction_factor == due_factor(kind):
        return replace(result, scale_degree=2)
    locations.warn(f"a result has another factor or more noise than its level: {_NO_FURTHER}")
    return result
