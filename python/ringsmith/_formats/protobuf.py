"""Protocol Buffers' wire format, as far as a flat message of numbers and bytes needs it."""

from collections.abc import Iterator
from typing import NamedTuple

from ringsmith._base.errors import FileError

_VARINT, _DELIMITED = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}  # by wire type
_VARINT_BYTES = 10
_MOST_FIELDS = 1 << 16


class Field(NamedTuple):
    number: int
    contents: memoryview  # without the tag and any length
    whole: memoryview


def fields(message: bytes | memoryview) -> Iterator[Field]:
    """The fields, as views. None is read before it is asked for, and none is looked into."""
    rest = memoryview(message)
    for _ in range(_MOST_FIELDS):
        if not rest:
            return
        tag, start = varint(rest)
        if tag & 7 == _DELIMITED:
            size, length_bytes = varint(rest[start:])
            start += length_bytes
        elif tag & 7 == _VARINT:
            size = varint(rest[start:])[1]
        elif not (size := _FIXED_BYTES.get(tag & 7, 0)):
            raise FileError("it is damaged: a field is of no known type")
        if start + size > len(rest):
            raise FileError("it is cut short")
        yield Field(tag >> 3, rest[start : start + size], rest[: start + size])
        rest = rest[start + size :]
    raise FileError(f"it is damaged: it has over {_MOST_FIELDS} fields")


def varint(data: bytes | memoryview) -> tuple[int, int]:
    """The number that the data starts with, and its length."""
    number = 0
    for i, byte in enumerate(data[:_VARINT_BYTES]):
        number |= (byte & 0x7F) << 7 * i
        if byte < 0x80:
            return number, i + 1
    raise FileError("it is cut short or damaged")


def delimited(number: int, contents: bytes) -> bytes:
    """A field of bytes."""
    return _varint_bytes(number << 3 | _DELIMITED) + _varint_bytes(len(contents)) + contents


def _varint_bytes(number: int) -> bytes:
    more = number >> 7
    return bytes([number & 0x7F | 0x80]) + _varint_bytes(more) if more else bytes([number])
