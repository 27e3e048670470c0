"""Finds BFV and BGV results whose noise may not fit, and gives each result's type its noise."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ringsmith._base import locations
from ringsmith._he import noise
from ringsmith._he.graph import Circuit
from ringsmith._he.passes.findings import DepthError, Finding
from ringsmith._he.types import Type, capacity_bits

# The bits of excess noise in the arguments, for which a bundle has its results' noise.
_EXCESSES = (0, *(2**i for i in range(15)))


def result_types(circuit: Circuit, estimator: noise.Estimator) -> list[Type]:
    return [
        replace(x.type, noise=_stored(estimator[x].bits), noise_is_gathered=estimator[x].gathered)
        for x in circuit.results
    ]


def doubts(circuit: Circuit, types: Sequence[Type]) -> Iterator[Finding]:
    """Decryption refuses noise that does not fit, but may miss one coefficient that overflows."""
    typical = noise.Estimator(circuit.inputs).extend(circuit.nodes)
    for result, kind in zip(circuit.results, types, strict=True):
        if (bits := noise.budget(kind, noise.of_type(kind))) >= 0:
            continue
        shortfall = noise.shortfall(circuit.context, bits)
        if noise.may_overflow_unseen(kind) and not circuit.context.manual:
            with locations.at(result.at):
                raise DepthError(f"too little depth: {noise.GATHERED}, and {shortfall}")
        if noise.budget(kind, typical[result].bits) >= 0:
            shortfall = (
                "the noise fits under a typical secret key, but under an unlucky one may pass what "
                f"the modulus holds by {math.ceil(-bits)} bits; add a prime to bits"
            )
        yield Finding(f"{circuit.name} may not decrypt: {shortfall}", result.at)


def growth(circuit: Circuit) -> list[list[float]]:
    """For each result, its noise when the arguments are noisier than their types by `_EXCESSES`."""
    limit = 2 * capacity_bits(circuit.context, len(circuit.context.moduli))
    estimators = [
        noise.Estimator(circuit.inputs, excess, safe=True).extend(circuit.nodes)
        for excess in _EXCESSES
        if excess <= limit
    ]
    return [[_stored(each[result].bits) for each in estimators] for result in circuit.results]


def with_excess(kind: Type, noises: Sequence[float], excess: float, *, gathered: bool) -> Type:
    """A result's type for noisier arguments. Noise is convex in the excess, so a chord is safe."""
    bits = float(np.interp(excess, _EXCESSES[: len(noises)], noises))
    return replace(kind, noise=bits, noise_is_gathered=kind.noise_is_gathered or gathered)


def _stored(bits: float) -> float:
    """Rounded up, and finite even for a product of very many factors."""
    return math.ceil(100 * min(bits, 1e9)) / 100
