"""From the bytes of SEAL files to arrays."""

from collections.abc import Iterable
from ctypes import c_uint64
from typing import TypedDict

from ringsmith._base.errors import FileError, InputError
from ringsmith._formats.seal_files import native
from ringsmith._formats.seal_files.objects import (
    Compression,
    SealCiphertext,
    SealGaloisKeys,
    SealParameters,
    SealPlaintext,
    SealRelinKey,
)

# Any valid parameters with a special prime would do.
_OTHER_PARAMETERS = SealParameters("ckks", 16, (97, 193))


class MissingKeyError(InputError):
    """A sound file of Galois keys lacks one that was asked for."""


def is_seal(data: bytes) -> bool:
    """Whether the data starts with SEAL's signature."""
    return data[:2] == b"\x5e\xa1"


def holds_galois_keys(data: bytes) -> bool:
    """The library tests a file's kind, and then stops at parameters that are not the file's."""
    try:
        read_galois_keys(data, _OTHER_PARAMETERS, [])
    except (FileError, InputError) as error:
        return isinstance(error, InputError)
    return True


def read_parameters(data: bytes) -> SealParameters:
    read = native.CParameters()
    native.library().call("read_parameters", bytes(data), len(data), read)
    scheme, moduli = native.SCHEMES[read.scheme - 1], tuple(read.moduli[: read.modulus_count])
    return SealParameters(scheme, read.n, moduli, read.plain_modulus, **_stored(read.format))


def read_ciphertext(data: bytes, parameters: SealParameters) -> SealCiphertext:
    read = native.CCiphertext()
    _read("ciphertext", data, parameters, read)
    residues = native.library().adopt(read.residues, (read.parts, read.limbs, parameters.n))
    return SealCiphertext(
        residues, read.is_ntt, read.scale, read.correction_factor, **_stored(read.format)
    )


def read_plaintext(data: bytes, parameters: SealParameters) -> SealPlaintext:
    read = native.CPlaintext()
    _read("plaintext", data, parameters, read)
    shape = (read.limbs, parameters.n) if read.limbs else (read.count,)
    return SealPlaintext(
        native.library().adopt(read.residues, shape), read.scale, **_stored(read.format)
    )


def read_relin_key(data: bytes, parameters: SealParameters) -> SealRelinKey:
    read = native.CRelinKey()
    _read("relin_key", data, parameters, read)
    return SealRelinKey(
        native.library().adopt(read.residues, parameters.key_shape), **_stored(read.format)
    )


def read_galois_keys(
    data: bytes, parameters: SealParameters, elements: Iterable[int] | None = None
) -> SealGaloisKeys:
    """Given `elements`, require their keys and spend no memory on the others."""
    wanted = [
        native.unsigned(g, "a Galois element") for g in (() if elements is None else elements)
    ]
    selection = None if elements is None else (c_uint64 * len(wanted))(*wanted)
    read = native.CGaloisKeys()
    try:
        _read("galois_keys", data, parameters, selection, len(wanted), read)
    except InputError as error:
        if not wanted:
            raise
        read_galois_keys(data, parameters, [])  # Raises if the parameters are at fault.
        raise MissingKeyError(*error.args) from None
    shape = parameters.key_shape
    keys = {
        key.element: native.library().adopt(key.residues, shape) for key in read.keys[: read.count]
    }
    native.library()["free"](read.keys)
    return SealGaloisKeys(keys, **_stored(read.format))


def _read(kind: str, data: bytes, parameters: SealParameters, *rest: object) -> None:
    data = bytes(data)
    native.library().call(f"read_{kind}", native.parameters_of(parameters), data, len(data), *rest)


class _Stored(TypedDict):
    version: tuple[int, int]
    compression: Compression


def _stored(read: native.CFormat) -> _Stored:
    return {
        "version": (read.major_version, read.minor_version),
        "compression": native.COMPRESSIONS[read.compression],
    }
