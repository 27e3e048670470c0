"""From arrays to the bytes of SEAL files, in each object's own version and compression."""

from ctypes import c_uint64

import numpy as np

from ringsmith._base.errors import InputError
from ringsmith._base.words import Words
from ringsmith._formats.seal_files import native
from ringsmith._formats.seal_files.objects import (
    SealCiphertext,
    SealGaloisKeys,
    SealParameters,
    SealPlaintext,
    SealRelinKey,
)


def parms_id(parameters: SealParameters, limbs: int) -> tuple[int, ...]:
    """SEAL's name for the level of the first `limbs` moduli."""
    words = (c_uint64 * 4)()
    limbs = native.unsigned(limbs, "the number of limbs")
    native.library().call("parms_id", native.parameters_of(parameters), limbs, words)
    return tuple(words)


def write_parameters(parameters: SealParameters) -> bytes:
    return _write("parameters", parameters)


def write_ciphertext(ciphertext: SealCiphertext, parameters: SealParameters) -> bytes:
    residues = _dense(ciphertext.residues, "a ciphertext", "parts", "limbs", parameters.n)
    fields = native.CCiphertext(
        native.format_of(ciphertext),
        *residues.shape[:2],
        ciphertext.is_ntt,
        ciphertext.scale,
        native.unsigned(ciphertext.correction_factor, "the correction factor"),
        residues.ctypes.data,
    )
    return _write("ciphertext", parameters, fields)


def write_plaintext(plaintext: SealPlaintext, parameters: SealParameters) -> bytes:
    shape = ("limbs", parameters.n) if plaintext.is_ntt else ("coefficients",)
    residues = _dense(plaintext.residues, "a plaintext", *shape)
    limbs = len(residues) if plaintext.is_ntt else 0
    fields = native.CPlaintext(
        native.format_of(plaintext), limbs, residues.size, plaintext.scale, residues.ctypes.data
    )
    return _write("plaintext", parameters, fields)


def write_relin_key(key: SealRelinKey, parameters: SealParameters) -> bytes:
    residues = _dense(key.residues, "a key", *parameters.key_shape)
    fields = native.CRelinKey(native.format_of(key), residues.ctypes.data)
    return _write("relin_key", parameters, fields)


def write_galois_keys(keys: SealGaloisKeys, parameters: SealParameters) -> bytes:
    arrays = {
        native.unsigned(element, "a Galois element"): _dense(key, "a key", *parameters.key_shape)
        for element, key in keys.items()
    }
    entries = [native.CGaloisKey(g, arrays[g].ctypes.data) for g in sorted(arrays)]
    table = (native.CGaloisKey * len(entries))(*entries)
    fields = native.CGaloisKeys(native.format_of(keys), len(table), table)
    return _write("galois_keys", parameters, fields)


def _dense(array: Words, what: str, *shape: int | str) -> Words:
    """Make an array fit for the library. A named axis may have any extent."""
    if array.dtype.kind != "u":
        raise InputError(f"{what} holds unsigned words, not {array.dtype}")
    if array.ndim != len(shape) or any(
        not isinstance(wanted, str) and wanted != extent
        for wanted, extent in zip(shape, array.shape, strict=True)
    ):
        raise InputError(
            f"{what} has the shape [{', '.join(map(str, shape))}], not {list(array.shape)}"
        )
    return np.require(array, np.uint64, ["C_CONTIGUOUS", "ALIGNED"])


def _write(kind: str, parameters: SealParameters, *fields: object) -> bytes:
    return native.library().written(f"write_{kind}", native.parameters_of(parameters), *fields)
