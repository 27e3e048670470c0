"""Recognises what a caller gives as an input: an array, or a file by its path or its bytes."""

import io
import os
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from ringsmith._base import files
from ringsmith._base.errors import InputError
from ringsmith._formats.format import START_BYTES, Format
from ringsmith._formats.interop.lattigo import Lattigo
from ringsmith._formats.interop.openfhe import OpenFhe
from ringsmith._formats.seal import Seal
from ringsmith._formats.seal_base64 import SealBase64
from ringsmith._formats.tenseal import TenSeal
from ringsmith._runtime.binding import Array

FORMATS: tuple[Format, ...] = (Seal(), SealBase64(), OpenFhe(), Lattigo(), TenSeal())


@dataclass(frozen=True)
class Prepared:
    """Dense words of an operand's shape and type. The runtime checks their residues."""

    words: Array


Input = npt.ArrayLike | files.PathName | bytes | bytearray | memoryview | Prepared


@dataclass(frozen=True)
class LibraryFile:
    format: Format
    data: bytes


@dataclass(frozen=True)
class Named:
    """An input, and what messages call it."""

    name: str
    value: npt.ArrayLike | LibraryFile | Prepared


def recognise(value: Input, position: int) -> Named:
    if isinstance(value, str | os.PathLike):
        return _by_content(files.read_binary(value), os.fspath(value))
    name = f"input {position}"
    if isinstance(value, memoryview) and value.ndim > 1:
        return Named(name, value)
    if isinstance(value, bytes | bytearray | memoryview):
        return _by_content(bytes(value), name)
    return Named(name, value)


def _by_content(data: bytes, name: str) -> Named:
    if found := format_of(data):
        return Named(name, LibraryFile(found, data))
    if len(data) < 2:
        raise InputError(f"{name} is cut short: it has {len(data)} bytes")
    if not is_npy(data):
        raise InputError(f"{name} is not a .npy file or a SEAL file")
    return Named(name, read_npy(data, name))


def format_of(data: bytes) -> Format | None:
    """The HE library whose file starts with this data."""
    return next((each for each in FORMATS if each.recognises(data[:START_BYTES])), None)


def is_npy(data: bytes) -> bool:
    return data.startswith(np.lib.format.MAGIC_PREFIX)


def read_npy(data: bytes, name: str) -> Array:
    if not is_npy(data):
        raise InputError(f"{name} is not a .npy file, such as numpy.save writes of one array")
    try:
        return np.asarray(np.load(io.BytesIO(data), allow_pickle=False))
    except Exception as error:  # noqa: BLE001 - a damaged header raises one of many kinds
        raise InputError(f"{name} is not a readable .npy file: {error}") from None
