"""The binding of libringsmith_interop. `ringsmith_interop.h` states the contracts."""

import ctypes
import functools
import weakref
from collections.abc import Collection
from ctypes import POINTER, c_char, c_char_p, c_double, c_int, c_size_t, c_uint64, c_void_p
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from ringsmith._base import errors
from ringsmith._base.words import Words
from ringsmith._formats import c_library
from ringsmith._schemes.conventions import Scales

LIBRARIES = (None, "OpenFHE", "Lattigo")  # by rs_interop_library
_SCALES: tuple[Scales, ...] = get_args(Scales)  # by rs_interop_scales
_MAX_MODULI = 256
_Tag = c_char * 129


@dataclass(frozen=True)
class Parameters:
    library: str
    scales: Scales
    n: int
    plain_modulus: int  # 0 in CKKS
    moduli: tuple[int, ...]
    special_moduli: tuple[int, ...]
    digit_size: int
    scale_bits: int = 0
    slots: int = 0


@dataclass(frozen=True)
class Ciphertext:
    residues: Words  # [parts, limbs, N]
    slots: int
    scale: float
    correction_factor: int
    scale_degree: int
    key_tag: str = ""


@dataclass(frozen=True)
class Keys:
    residues: dict[int, Words]  # of those that were asked for
    elements: set[int]  # of all
    key_tag: str


class _CParameters(ctypes.Structure):
    _fields_ = (
        ("library", c_int),
        ("scales", c_int),
        ("n", c_size_t),
        ("plain_modulus", c_uint64),
        ("scale_bits", c_size_t),
        ("slots", c_size_t),
        ("limbs", c_size_t),
        ("special_limbs", c_size_t),
        ("digit_size", c_size_t),
        ("moduli", c_uint64 * _MAX_MODULI),
    )


class _CCiphertext(ctypes.Structure):
    _fields_ = (
        ("parts", c_size_t),
        ("limbs", c_size_t),
        ("slots", c_size_t),
        ("scale", c_double),
        ("correction_factor", c_uint64),
        ("scale_degree", c_size_t),
        ("residues", c_void_p),
        ("key_tag", _Tag),
    )


class _CKey(ctypes.Structure):
    _fields_ = (("element", c_uint64), ("limbs", c_size_t), ("residues", c_void_p))


class _CKeys(ctypes.Structure):
    _fields_ = (("count", c_size_t), ("keys", POINTER(_CKey)), ("key_tag", _Tag))


_IN = (c_char_p, c_size_t)
_OUT = (POINTER(c_void_p), POINTER(c_size_t))
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "library_of": (c_int, *_IN),
    "read_parameters": (c_int, *_IN, POINTER(_CParameters)),
    "codec_create": (c_int, POINTER(_CParameters), POINTER(c_void_p)),
    "codec_destroy": (None, c_void_p),
    "read_ciphertext": (c_int, c_void_p, *_IN, POINTER(_CCiphertext)),
    "write_ciphertext": (c_int, c_void_p, *_IN, POINTER(_CCiphertext), *_OUT),
    "read_keys": (c_int, c_void_p, *_IN, POINTER(c_uint64), c_size_t, POINTER(_CKeys)),
}


@functools.cache
def _library() -> c_library.Library:
    return c_library.Library("interop", _SIGNATURES)


def library_of(start: bytes) -> str | None:
    return LIBRARIES[int(_library()["library_of"](start, len(start)))]


def read_parameters(data: bytes) -> Parameters:
    read = _CParameters()
    _library().call("read_parameters", data, len(data), read)
    moduli = tuple(read.moduli[: read.limbs + read.special_limbs])
    return Parameters(
        str(LIBRARIES[read.library]),
        _SCALES[read.scales],
        read.n,
        read.plain_modulus,
        moduli[: read.limbs],
        moduli[read.limbs :],
        read.digit_size,
        read.scale_bits,
        read.slots,
    )


class Codec:
    """Reads and writes the files of one library under one set of parameters."""

    def __init__(self, parameters: Parameters) -> None:
        self._parameters, self._handle = parameters, c_void_p()
        fields = _CParameters(
            LIBRARIES.index(parameters.library),
            _SCALES.index(parameters.scales),
            parameters.n,
            parameters.plain_modulus,
            parameters.scale_bits,
            parameters.slots,
            len(parameters.moduli),
            len(parameters.special_moduli),
            parameters.digit_size,
            (parameters.moduli + parameters.special_moduli)[:_MAX_MODULI],  # It refuses more.
        )
        _library().call("codec_create", fields, self._handle)
        weakref.finalize(self, _library()["codec_destroy"], self._handle).atexit = False

    def read_ciphertext(self, data: bytes) -> Ciphertext:
        read = _CCiphertext()
        _library().call("read_ciphertext", self._handle, data, len(data), read)
        residues = _library().adopt(read.residues, (read.parts, read.limbs, self._parameters.n))
        scaling = read.scale, read.correction_factor, read.scale_degree
        return Ciphertext(residues, read.slots, *scaling, read.key_tag.decode("latin-1"))

    def write_ciphertext(self, ciphertext: Ciphertext, request: bytes) -> bytes:
        residues = np.require(ciphertext.residues, np.uint64, ["C_CONTIGUOUS", "ALIGNED"])
        parts, limbs, n = residues.shape
        if n != self._parameters.n:
            raise errors.InputError(f"a limb has {self._parameters.n} residues, not {n}")
        scaling = ciphertext.scale, ciphertext.correction_factor, ciphertext.scale_degree
        fields = _CCiphertext(parts, limbs, ciphertext.slots, *scaling, residues.ctypes.data)
        return _library().written("write_ciphertext", self._handle, request, len(request), fields)

    def read_keys(self, data: bytes, elements: Collection[int]) -> Keys:
        wanted, read = (c_uint64 * len(elements))(*elements), _CKeys()
        _library().call("read_keys", self._handle, data, len(data), wanted, len(wanted), read)
        entries = read.keys[: read.count]
        residues = {key.element: self._key(key) for key in entries if key.residues}
        keys = Keys(residues, {key.element for key in entries}, read.key_tag.decode("latin-1"))
        _library()["free"](read.keys)
        return keys

    def _key(self, key: _CKey) -> Words:
        given = self._parameters
        digits, limbs = -(-key.limbs // given.digit_size), key.limbs + len(given.special_moduli)
        return _library().adopt(key.residues, (digits, 2, limbs, given.n))
