"""OpenFHE's files, as the arguments, keys and results of a program.

OpenFHE knows a ciphertext's scale, or BGV's correction factor, by its level and its degree: 1, or 2
for a product that awaits rescaling. It does not compare the stored scales before it adds.
"""

import math
from dataclasses import replace

import numpy as np

from ringsmith._base import locations
from ringsmith._formats.interop import native
from ringsmith._formats.interop.common import InteropFormat
from ringsmith._he import noise, scales
from ringsmith._he.types import Type, factor_at, has_extra_prime, moduli_of, scale_at
from ringsmith._schemes import host_arithmetic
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
    """A noisy result gets degree 2, so that OpenFHE switches its modulus before a product."""
    context, bits, t = kind.context, noise.of_type(kind), kind.context.plain_modulus
    usual = factor_at(context, kind.limbs)
    due = context.ciphertext().correction_factor if has_extra_prime(kind) else usual**2 % t
    is_quiet = bits <= noise.fresh(context) + math.log2(t) and not has_extra_prime(kind)
    is_due = not is_quiet and (usual == due or not context.manual)
    if kind.correction_factor == usual and not is_due:
        return result
    if kind.correction_factor == due:
        return replace(result, scale_degree=2)
    degree, factor = (1, usual) if kind.limbs == 1 else (2, due)
    multiplier = (factor * pow(kind.correction_factor, -1, t) + t // 2) % t - t // 2
    is_ignored = context.conventions.scales == "fixed"
    if not is_ignored and multiplier != 1 and noise.budget(kind, noise.times(bits, multiplier)) < 0:
        locations.warn(f"a result has too much noise for the factor of its level: {_NO_FURTHER}")
        return replace(result, scale_degree=degree)
    words = np.asarray(result.residues, np.uint64)
    residues = host_arithmetic.multiply_limbs(words, multiplier, moduli_of(kind))
    return replace(result, residues=residues, correction_factor=factor, scale_degree=degree)
