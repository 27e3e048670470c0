"""Reads a bundle's sections, and adds to a bundle what the compiler never sees.

runtime/include/ringsmith_format.h has the layout.
"""

import json
import struct
import zlib
from collections.abc import Mapping, Sequence

from ringsmith._base.text import readable

_DESCRIPTION = 2
PROGRAM_CONSTANT = 256
EXPANDER = 257

_START = struct.Struct("<12sI")  # the magic with the version, and the checksum of all the rest
_COUNTS = struct.Struct("<QQ")  # of bytes and of sections
_ENTRY = struct.Struct("<QQQ")  # a section's kind, offset and size
_TABLE = _START.size + _COUNTS.size

Section = tuple[int, bytes | memoryview]


def of_kind(bundle: bytes, kind: int) -> list[memoryview]:
    """The bundle has been opened by the runtime, which checks its table."""
    return [data for found, data in _sections(bundle) if found == kind]


def extended(bundle: bytes, metadata: Mapping[str, object], more: Sequence[Section]) -> bytes:
    """The bundle with this `metadata` in its description, and with more sections."""
    (old,) = of_kind(bundle, _DESCRIPTION)
    text = json.dumps(json.loads(bytes(old)) | {"metadata": metadata}, ensure_ascii=False)
    new = readable(text).encode(errors="replace")
    own = [(kind, new if kind == _DESCRIPTION else data) for kind, data in _sections(bundle)]
    return _joined(_START.unpack_from(bundle)[0], [*own, *more])


def _sections(bundle: bytes) -> list[tuple[int, memoryview]]:
    _, count = _COUNTS.unpack_from(bundle, _START.size)
    whole = memoryview(bundle)
    entries = _ENTRY.iter_unpack(whole[_TABLE : _TABLE + count * _ENTRY.size])
    return [(kind, whole[offset : offset + size]) for kind, offset, size in entries]


def _joined(magic: bytes, sections: Sequence[Section]) -> bytes:
    table: list[bytes] = []
    body: list[bytes | memoryview] = []
    end = _TABLE + len(sections) * _ENTRY.size
    for kind, data in sections:
        padding = -end % 8
        table.append(_ENTRY.pack(kind, end + padding, len(data)))
        body += [bytes(padding), data]
        end += padding + len(data)
    pieces = [_COUNTS.pack(end, len(sections)), *table, *body]
    checksum = 0
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
    return b"".join([_START.pack(magic, checksum), *pieces])
