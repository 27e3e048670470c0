"""A constant as a bundle holds it: one period of its slots, as a section in zlib's format."""

import base64
import math
import sys
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np

from ringsmith._base.numbers import least_root
from ringsmith._he import slots
from ringsmith._he.graph import Constant
from ringsmith._he.types import Context
from ringsmith._poly.ring import MIN_DEGREE, Ring, with_fields

_SAMPLES, _SAMPLE_BYTES = 16, 1024


def compact(context: Context, constant: Constant) -> Constant:
    """Slots with a period of p are those of a polynomial in X^(N/2p), which has degree 2p."""
    if constant.limbs is None or not constant.shape:
        return constant
    values = slots.one_period(constant.values)
    degree = max(MIN_DEGREE, 2 * values.shape[-1])
    if degree >= context.n:
        return constant
    data = constant.data if values.shape == constant.shape else values.tobytes()
    return replace(constant, data=data, shape=values.shape, degree=degree)


def subring(ring: Ring, degree: int) -> Ring:
    """The ring of the polynomials in X^(N/degree), in which each keeps its evaluations."""
    roots = ring.roots or [least_root(2 * ring.n, q) for q in ring.moduli]
    powers = (pow(root, ring.n // degree, q) for root, q in zip(roots, ring.moduli, strict=True))
    return with_fields(ring, n=degree, roots=tuple(powers))


def to_json(constant: Constant) -> dict[str, object]:
    return {name: value for name, value in vars(constant).items() if name != "data"}


def section(constant: Constant) -> bytes:
    """Masks and convolutions shrink many times over. Other weights would only take time."""
    data = constant.data
    starts = range(0, len(data), max(_SAMPLE_BYTES, len(data) // _SAMPLES))
    sample = b"".join(data[start : start + _SAMPLE_BYTES] for start in starts)
    shrinks = len(zlib.compress(sample, 1)) < 0.75 * len(sample)
    return zlib.compress(data, 1 if shrinks else 0)


def read(stored: Mapping[str, Any], sections: Iterator[memoryview]) -> Constant:
    """Release 0.1.0 wrote the data into the JSON, in base64."""
    packed = base64.b64decode(stored["data"]) if "data" in stored else next(sections, b"")
    shape = tuple(stored["shape"])
    size = math.prod(shape) * np.dtype(stored["dtype"]).itemsize
    data = zlib.decompressobj().decompress(packed, min(max(size, 0) + 1, sys.maxsize))
    if len(data) != size:
        raise ValueError(f"a constant of shape {list(shape)} has other than {size} bytes")
    given = {field.name: stored[field.name] for field in fields(Constant) if field.name in stored}
    given.update(data=data, shape=shape)
    return Constant(**given)
