"""The binding of libringsmith_seal. `ringsmith_seal.h` states the contracts."""

import ctypes
import functools
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_uint8, c_uint64, c_void_p
from typing import Any, get_args

import numpy as np

from ringsmith._base import errors
from ringsmith._formats import c_library
from ringsmith._formats.seal_files import objects

# rs_seal_scheme counts them from 1.
SCHEMES: tuple[objects.SealScheme, ...] = get_args(objects.SealScheme)
COMPRESSIONS: tuple[objects.Compression, ...] = get_args(objects.Compression)
MAX_MODULI = 256


class CFormat(ctypes.Structure):
    _fields_ = (("major_version", c_uint8), ("minor_version", c_uint8), ("compression", c_int))


class CParameters(ctypes.Structure):
    _fields_ = (
        ("format", CFormat),
        ("scheme", c_int),
        ("n", c_size_t),
        ("plain_modulus", c_uint64),
        ("modulus_count", c_size_t),
        ("moduli", c_uint64 * MAX_MODULI),
    )


class CCiphertext(ctypes.Structure):
    _fields_ = (
        ("format", CFormat),
        ("parts", c_size_t),
        ("limbs", c_size_t),
        ("is_ntt", c_bool),
        ("scale", c_double),
        ("correction_factor", c_uint64),
        ("residues", c_void_p),
    )


class CPlaintext(ctypes.Structure):
    _fields_ = (
        ("format", CFormat),
        ("limbs", c_size_t),
        ("count", c_size_t),
        ("scale", c_double),
        ("residues", c_void_p),
    )


class CRelinKey(ctypes.Structure):
    _fields_ = (("format", CFormat), ("residues", c_void_p))


class CGaloisKey(ctypes.Structure):
    _fields_ = (("element", c_uint64), ("residues", c_void_p))


class CGaloisKeys(ctypes.Structure):
    _fields_ = (("format", CFormat), ("count", c_size_t), ("keys", POINTER(CGaloisKey)))


_PARAMETERS = POINTER(CParameters)
_WORDS = POINTER(c_uint64)
_IN = (c_char_p, c_size_t)
_OUT = (POINTER(c_void_p), POINTER(c_size_t))

_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "parms_id": (c_int, _PARAMETERS, c_size_t, _WORDS),
    "read_parameters": (c_int, *_IN, _PARAMETERS),
    "read_ciphertext": (c_int, _PARAMETERS, *_IN, POINTER(CCiphertext)),
    "read_plaintext": (c_int, _PARAMETERS, *_IN, POINTER(CPlaintext)),
    "read_relin_key": (c_int, _PARAMETERS, *_IN, POINTER(CRelinKey)),
    "read_galois_keys": (c_int, _PARAMETERS, *_IN, _WORDS, c_size_t, POINTER(CGaloisKeys)),
    "write_parameters": (c_int, _PARAMETERS, *_OUT),
    "write_ciphertext": (c_int, _PARAMETERS, POINTER(CCiphertext), *_OUT),
    "write_plaintext": (c_int, _PARAMETERS, POINTER(CPlaintext), *_OUT),
    "write_relin_key": (c_int, _PARAMETERS, POINTER(CRelinKey), *_OUT),
    "write_galois_keys": (c_int, _PARAMETERS, POINTER(CGaloisKeys), *_OUT),
}


@functools.cache
def library() -> c_library.Library:
    return c_library.Library("seal", _SIGNATURES)


def unsigned(value: object, what: str, bits: int = 64) -> int:
    """Refuse what ctypes would silently cut down to size."""
    if not isinstance(value, int | np.integer) or not 0 <= int(value) < 2**bits:
        raise errors.InputError(f"{what} must be an unsigned {bits}-bit integer, not {value!r}")
    return int(value)


def format_of(stored: objects.SealObject) -> CFormat:
    if stored.compression not in COMPRESSIONS:
        raise errors.InputError(
            f"the compression is one of {', '.join(COMPRESSIONS)}, not {stored.compression!r}"
        )
    major, minor = (unsigned(part, "a part of the version", 8) for part in stored.version)
    return CFormat(major, minor, COMPRESSIONS.index(stored.compression))


def parameters_of(parameters: objects.SealParameters) -> CParameters:
    if parameters.scheme not in SCHEMES:
        raise errors.InputError(
            f"the scheme is one of {', '.join(SCHEMES)}, not {parameters.scheme!r}"
        )
    return CParameters(
        format_of(parameters),
        SCHEMES.index(parameters.scheme) + 1,
        unsigned(parameters.n, "N"),
        unsigned(parameters.plain_modulus, "the plain modulus"),
        len(parameters.moduli),  # the library refuses too many
        tuple(unsigned(modulus, "a modulus") for modulus in parameters.moduli[:MAX_MODULI]),
    )
