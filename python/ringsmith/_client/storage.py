"""The one file format of ciphertexts, plaintexts and keys. Everything is little-endian.

8 bytes  MAGIC
u32      the version
u32      the length of the header
header   JSON: kind, context, and the kind's own fields
words    u64, or u32 for a context with 32-bit operands, in shapes that follow from the header
32 bytes BLAKE2b of all that comes before

Keys take gigabytes, so a file is written and read in pieces.
"""

import hashlib
import itertools
import json
import math
import os
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, BinaryIO, ClassVar, TypeVar

import numpy as np
import numpy.typing as npt

from ringsmith._base import files, limits
from ringsmith._base.errors import DeviceError, Error, FileError, InputError
from ringsmith._base.files import File, PathName
from ringsmith._base.text import excerpt
from ringsmith._base.words import Words
from ringsmith._client import resident, sampling
from ringsmith._he.stored_types import context_from_json, context_to_json
from ringsmith._he.types import Context
from ringsmith._poly.ring import Ring
from ringsmith._runtime import operand_words
from ringsmith._runtime.binding import Operand, host_memory

MAGIC = b"\x89RSHE\r\n\x1a"
_VERSION = 2  # Version 1 had no seeds, and every key had all the limbs.
_PREFIX = struct.Struct("<8sII")
_DIGEST_BYTES = 32
_CHUNK_BYTES = 1 << 20
SIGNS_OF_DAMAGE = (ArithmeticError, Error, LookupError, RecursionError, TypeError, ValueError)

Header = Mapping[str, Any]
_Self = TypeVar("_Self", bound="Stored")


class Reader:
    """Hands out a file's words, array by array."""

    def __init__(self, stream: BinaryIO, size: int, word: np.dtype[Any]) -> None:
        self._stream, self.bytes_left, self._word = stream, size, word

    def require(self, count: int) -> None:
        """Call this before making room for words that a header promises."""
        if self._word.itemsize * count > self.bytes_left:
            raise InputError("it has fewer words than its header says")

    def skip(self, count: int) -> None:
        self.require(count)
        self._stream.seek(self._word.itemsize * count, os.SEEK_CUR)
        self.bytes_left -= self._word.itemsize * count

    def words(self, *shape: int) -> Words:
        self.require(count := math.prod(shape))
        data = self._stream.read(self._word.itemsize * count)
        self.bytes_left -= len(data)
        return np.frombuffer(data, self._word).reshape(shape).astype(np.uint64)

    def residues(self, ring: Ring) -> Words:
        return checked_residues(self.words(*ring.shape), ring, "it")


def read_pair(reader: Reader, ring: Ring, seed: bytes | None, digit: int = 0) -> Words:
    """A pair (b, a) of polynomials. If there is a seed it gives a, and the file has only b."""
    b = reader.residues(ring)
    return np.stack([b, sampling.uniform(ring, seed, digit) if seed else reader.residues(ring)])


def seed_from_json(text: str | None) -> bytes | None:
    seed = None if text is None else bytes.fromhex(text)
    if seed is not None and len(seed) != sampling.SEED_BYTES:
        raise InputError(f"a seed has {sampling.SEED_BYTES} bytes, not {len(seed)}")
    return seed


def seed_to_json(seed: bytes | None) -> str | None:
    return None if seed is None else seed.hex()


def checked_residues(array: npt.ArrayLike, ring: Ring, name: str) -> Words:
    return operand_words.convert(array, Operand(ring.shape, np.dtype(np.uint64), ring.moduli), name)


class Stored(ABC):
    """Something that `save` and `bytes` write, and `load` reads. A pickle holds the same bytes."""

    _kind: ClassVar[str]
    _is_secret: ClassVar[bool] = False

    context: Context

    def save(self, path: PathName) -> None:
        """Write a file. On failure, one that was there is left as it was."""
        files.write([(path, self._pieces())], private=self._is_secret)

    @classmethod
    def load(cls: type[_Self], file: File) -> _Self:
        """Read a file, given as a path or as bytes."""
        name = files.name_of(file, "the data")
        with files.opened(file, name) as stream:
            return parse(cls, stream, name)

    def __bytes__(self) -> bytes:
        return b"".join(self._pieces())

    def _pieces(self) -> Iterator[bytes | memoryview]:
        fields, arrays = self._contents()
        text = json.dumps({"kind": self._kind, "context": context_to_json(self.context), **fields})
        header = text.encode() + b" " * (-len(text) % 8)
        start = memoryview(_PREFIX.pack(MAGIC, _VERSION, len(header)) + header)
        word = resident.word_of(self.context)
        words = (np.ascontiguousarray(array, word).data.cast("B") for array in arrays)
        checksum = hashlib.blake2b(digest_size=_DIGEST_BYTES)
        for piece in itertools.chain([start], words):
            checksum.update(piece)
            yield piece
        yield checksum.digest()

    def __reduce__(self) -> tuple[Callable[[bytes], "Stored"], tuple[bytes]]:
        return self.load, (bytes(self),)

    @abstractmethod
    def _contents(self) -> tuple[Header, Iterable[Words]]: ...

    @classmethod
    @abstractmethod
    def _restore(cls: type[_Self], context: Context, header: Header, reader: Reader) -> _Self: ...


def parse(
    cls: type[_Self],
    stream: BinaryIO,
    name: str,
    restore: Callable[[Context, Header, Reader], _Self] | None = None,
) -> _Self:
    """Read an object of this class, by `restore` if given. Messages call the file `name`."""
    text, size = _open(stream, name)
    with refusing_damage(name):
        header = json.loads(text)
        kind = header["kind"]
    if kind != cls._kind:
        raise FileError(f"{name} holds {excerpt(kind)}, not {cls._kind}")
    with refusing_damage(name):
        if not isinstance(header["owner"], str | None):
            raise InputError("its owner is not a name")
        context = context_from_json(header["context"])
        reader = Reader(stream, size, resident.word_of(context))
        loaded = (restore or cls._restore)(context, header, reader)
    if reader.bytes_left:
        raise FileError(f"{name} is damaged: it has {reader.bytes_left} bytes too many")
    return loaded


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    """A header can hold anything, so whatever goes wrong in using one is the file's fault."""
    with host_memory():
        try:
            yield
        except DeviceError:
            raise  # Memory has run out.
        except SIGNS_OF_DAMAGE as error:
            raise FileError(f"{name} is damaged: {excerpt(error)}") from None


def _open(stream: BinaryIO, name: str) -> tuple[bytes, int]:
    """Check the whole file, and give its header and the size of the words that follow."""
    size = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    prefix = stream.read(_PREFIX.size)
    if not prefix.startswith(MAGIC):
        raise FileError(f"{name} is not a file of Ringsmith's client")
    if size < _PREFIX.size + _DIGEST_BYTES:
        raise FileError(f"{name} is cut short: it has {size} bytes")
    _, version, length = _PREFIX.unpack(prefix)
    if not 1 <= version <= _VERSION:
        raise FileError(
            f"{name} is of version {version}, but this Ringsmith reads versions up to {_VERSION}"
        )
    body = size - _PREFIX.size - _DIGEST_BYTES
    if length > limits.SETTINGS_BYTES:
        raise FileError(f"{name} is damaged: it claims a header of {length} bytes")
    checksum = hashlib.blake2b(prefix, digest_size=_DIGEST_BYTES)
    for left in range(body, 0, -_CHUNK_BYTES):
        checksum.update(stream.read(min(left, _CHUNK_BYTES)))
    if length > body or checksum.digest() != stream.read(_DIGEST_BYTES):
        raise FileError(f"{name} is damaged or cut short: its checksum is wrong")
    stream.seek(_PREFIX.size)
    return stream.read(length), body - length
