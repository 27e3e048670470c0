"""The one file format of ciphertexts, plaintexts and keys. Everything is little-endian.

8 bytes  MAGIC
u32      the version
u32      the length of the header
header   JSON: kind, context, and the kind's own fields
words    u64, in shapes that follow from the header
32 bytes BLAKE2b of all that comes before
"""

import hashlib
import json
import math
import os
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
import numpy.typing as npt

from ringsmith._base import files, limits
from ringsmith._base.errors import Error, FileError, InputError
from ringsmith._base.files import PathName
from ringsmith._base.words import Words
from ringsmith._he.types import Context, context_from_json, context_to_json
from ringsmith._poly.ring import Ring
from ringsmith._runtime import operand_words
from ringsmith._runtime.binding import Operand

MAGIC = b"\x89RSHE\r\n\x1a"
_VERSION = 1
_PREFIX = struct.Struct("<8sII")
_DIGEST_BYTES = 32
_EXCERPT_LENGTH = 300
_SIGNS_OF_DAMAGE = (ArithmeticError, Error, LookupError, RecursionError, TypeError, ValueError)

File = PathName | bytes | bytearray | memoryview
Header = Mapping[str, Any]
_Self = TypeVar("_Self", bound="Stored")


class Reader:
    """Hands out a file's words, array by array."""

    def __init__(self, data: memoryview) -> None:
        self.rest = data

    def words(self, *shape: int) -> Words:
        size = 8 * math.prod(shape)
        taken, self.rest = self.rest[:size], self.rest[size:]
        return np.frombuffer(taken, "<u8").reshape(shape).astype(np.uint64)

    def residues(self, ring: Ring) -> Words:
        return checked_residues(self.words(*ring.shape), ring, "it")


def checked_residues(array: npt.ArrayLike, ring: Ring, name: str) -> Words:
    return operand_words.convert(array, Operand(ring.shape, np.dtype(np.uint64), ring.moduli), name)


class Stored(ABC):
    """Something that `save` and `bytes` write, and `load` reads. A pickle holds the same bytes."""

    _kind: ClassVar[str]
    _is_secret: ClassVar[bool] = False

    context: Context

    def save(self, path: PathName) -> None:
        """Write a file. On failure, one that was there is left as it was."""
        files.write([(path, bytes(self))], private=self._is_secret)

    @classmethod
    def load(cls: type[_Self], file: File) -> _Self:
        """Read a file, given as a path or as bytes."""
        return parse(cls, *read(file, "the data"))

    def __bytes__(self) -> bytes:
        fields, arrays = self._contents()
        text = json.dumps({"kind": self._kind, "context": context_to_json(self.context), **fields})
        header = text.encode() + b" " * (-len(text) % 8)
        pieces = [_PREFIX.pack(MAGIC, _VERSION, len(header)), header]
        body = b"".join([*pieces, *(array.astype("<u8").tobytes() for array in arrays)])
        return body + _digest(body)

    def __reduce__(self) -> tuple[Callable[[bytes], "Stored"], tuple[bytes]]:
        return self.load, (bytes(self),)

    @abstractmethod
    def _contents(self) -> tuple[Header, Sequence[Words]]: ...

    @classmethod
    @abstractmethod
    def _restore(cls: type[_Self], context: Context, header: Header, reader: Reader) -> _Self: ...


class _WrongKindError(Exception):
    pass


def parse(cls: type[_Self], data: bytes, name: str) -> _Self:
    """Read an object of this class from a file's contents. Messages call the file `name`."""
    text, reader = _open(data, name)
    try:
        header = json.loads(text)
        if header["kind"] != cls._kind:
            raise _WrongKindError(f"{name} holds {_excerpt(header['kind'])}, not {cls._kind}")
        if not isinstance(header["owner"], str | None):
            raise InputError("its owner is not a name")
        loaded = cls._restore(context_from_json(header["context"]), header, reader)
    except _WrongKindError as error:
        raise FileError(str(error)) from None
    except _SIGNS_OF_DAMAGE as error:
        raise FileError(f"{name} is damaged: {_excerpt(error)}") from None
    if reader.rest:
        raise FileError(f"{name} is damaged: it has {len(reader.rest)} bytes too many")
    return loaded


def read(file: File, unnamed: str) -> tuple[bytes, str]:
    """The contents, and what messages call them."""
    if isinstance(file, bytes | bytearray | memoryview):
        return bytes(file), unnamed
    return files.read_binary(file), os.fspath(file)


def _open(data: bytes, name: str) -> tuple[bytes, Reader]:
    if not data.startswith(MAGIC):
        raise FileError(f"{name} is not a file of Ringsmith's client")
    if len(data) < _PREFIX.size + _DIGEST_BYTES:
        raise FileError(f"{name} is cut short: it has {len(data)} bytes")
    _, version, length = _PREFIX.unpack_from(data)
    if version != _VERSION:
        raise FileError(
            f"{name} is of version {version}, but this Ringsmith reads version {_VERSION}"
        )
    if length > limits.SETTINGS_BYTES:
        raise FileError(f"{name} is damaged: it claims a header of {length} bytes")
    body = memoryview(data)[:-_DIGEST_BYTES]
    if _digest(body) != data[-_DIGEST_BYTES:]:
        raise FileError(f"{name} is damaged or cut short: its checksum is wrong")
    end = _PREFIX.size + length
    return bytes(body[_PREFIX.size : end]), Reader(body[end:])


def _excerpt(text: object) -> str:
    """What a file says goes into a server's log, so it is kept short and on one line."""
    line = str(text).encode("unicode_escape").decode()
    return line if len(line) <= _EXCERPT_LENGTH else f"{line[:_EXCERPT_LENGTH]}..."


def _digest(data: bytes | memoryview) -> bytes:
    return hashlib.blake2b(data, digest_size=_DIGEST_BYTES).digest()
