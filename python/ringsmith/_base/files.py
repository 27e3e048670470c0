"""Reads files as people write them, and replaces files without ever leaving half of one."""

import codecs
import errno
import functools
import io
import os
import re
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ringsmith._base import limits
from ringsmith._base.errors import FileError
from ringsmith._base.text import excerpt

PathName = str | os.PathLike[str]
File = PathName | bytes | bytearray | memoryview  # a path, or the contents
Contents = bytes | Iterable[bytes | memoryview]  # whole, or in pieces

# SEAL's signature in base64, however the text was saved.
SEAL_IN_BASE64 = re.compile(rb"(?:\xef\xbb\xbf)?\s*XqEQ|(?:\xff\xfe|\xfe\xff\0)(?:\s\0)*X\0q\0E\0Q")
# The first bytes of bundles, saved objects, .npy files, SEAL's files and TenSEAL's.
_SIGNATURES = (b"\x89RS", b"\x93NUMPY", b"\x5e\xa1", b"\x0a", b"\x12")
# The files of OpenFHE and Lattigo have none. They start with flags, JSON or two small words.
_UNSIGNED = re.compile(rb'\0?\x01|{"LogN"|(?!\0{16})(?:...\0{5}){2}', re.DOTALL)
_START_BYTES = 1 << 12
_CHUNK_BYTES = 1 << 20

_unfinished: set[Path] = set()  # the temporary files of every `write` in progress


def read_bytes(path: PathName, limit: int = limits.FILE_BYTES) -> bytes:
    with _reporting("read", path), Path(path).open("rb") as file:
        return _read_rest(file, b"", path, limit)


def read_binary(path: PathName, limit: int = limits.FILE_BYTES) -> bytes:
    """Read a binary file. If it has no known signature, read only enough to refuse it."""
    with _reporting("read", path), Path(path).open("rb") as file:
        start = file.read(_START_BYTES)
        is_known = (
            start.startswith(_SIGNATURES) or _UNSIGNED.match(start) or SEAL_IN_BASE64.match(start)
        )
        return _read_rest(file, start, path, limit) if is_known else start


def name_of(file: File, unnamed: str) -> str:
    """What messages call a file."""
    return os.fspath(file) if isinstance(file, str | os.PathLike) else unnamed


@contextmanager
def opened(
    file: File, name: str, limit: int = limits.FILE_BYTES, *, any_kind: bool = False
) -> Iterator[BinaryIO]:
    """A stream that can seek. Only a pipe is read into memory, as by `read_binary` by default."""
    if isinstance(file, bytes | bytearray | memoryview):
        check_size(name, memoryview(file).nbytes, limit)
        yield io.BytesIO(bytes(file))
        return
    with _reporting("read", file):
        is_regular = stat.S_ISREG(Path(file).stat().st_mode)
    if not is_regular:
        yield io.BytesIO((read_bytes if any_kind else read_binary)(file, limit))
        return
    with _reporting("read", file), Path(file).open("rb") as stream:
        check_size(file, os.fstat(stream.fileno()).st_size, limit)
        yield stream


def whole(stream: BinaryIO, name: str) -> bytes:
    """All that is left of a stream that `opened` gave."""
    try:
        return stream.read()
    except MemoryError:
        raise FileError(f"cannot read {name}: it does not fit in memory") from None


def text_of(data: bytes) -> str:
    """Decode UTF-8, or UTF-16 if it is marked, and drop the byte-order mark."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if wide else "utf-8-sig")


def read_text(path: PathName, limit: int = limits.SETTINGS_BYTES) -> str:
    """As `text_of` decodes it, and without carriage returns."""
    try:
        text = text_of(read_bytes(path, limit))
    except UnicodeDecodeError:
        raise FileError(f"cannot read {path}: it is not UTF-8 text") from None
    if limits.nests_too_deep(text):
        raise FileError(f"cannot read {path}: its brackets nest more than {limits.NESTING} deep")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def check_size(path: PathName, size: int, limit: int) -> None:
    if size > limit:
        raise FileError(f"cannot read {path}: it is larger than the limit of {limit >> 20} MiB")


def _read_rest(file: BinaryIO, start: bytes, path: PathName, limit: int) -> bytes:
    facts = os.fstat(file.fileno())
    check_size(path, facts.st_size, limit)
    try:
        if stat.S_ISREG(facts.st_mode):
            file.seek(0)
            return file.read()
        data = bytearray(start)  # A pipe does not tell its size.
        while chunk := file.read(_CHUNK_BYTES):
            data += chunk
            check_size(path, len(data), limit)
        return bytes(data)
    except MemoryError:
        raise FileError(f"cannot read {path}: it does not fit in memory") from None


def write(files: Sequence[tuple[PathName, Contents]], *, private: bool = False) -> None:
    """Write each file beside its destination, and rename them only once all are complete.

    A `private` file can be read by its owner alone, from its first byte on.
    """
    opener = functools.partial(os.open, mode=0o600 if private else 0o666)
    staged: list[tuple[PathName, Path, Path]] = []
    streams: list[tuple[PathName, Iterable[bytes | memoryview]]] = []
    try:
        for path, contents in files:
            pieces = [contents] if isinstance(contents, bytes) else contents
            with _reporting("write", path):
                _refuse_folder(path)
                # A pipe or a device cannot be replaced.
                if Path(path).exists() and not Path(path).is_file():
                    streams.append((path, pieces))
                    continue
                destination = Path(os.path.realpath(path))
                temporary = destination.with_name(f".ringsmith-{secrets.token_hex(8)}")
                with open(temporary, "xb", opener=opener) as file:
                    _unfinished.add(temporary)
                    staged.append((path, temporary, destination))
                    if destination.exists() and not private:
                        shutil.copymode(destination, temporary)
                    file.writelines(pieces)
                    file.flush()
                    os.fsync(file.fileno())
        for path, pieces in streams:
            with _reporting("write", path), Path(path).open("wb") as file:
                file.writelines(pieces)
        for path, temporary, destination in staged:
            with _reporting("write", path):
                temporary.replace(destination)
    finally:
        for _, temporary, _ in staged:
            temporary.unlink(missing_ok=True)
            _unfinished.discard(temporary)


def remove_unfinished() -> None:
    """For a process that is about to end, perhaps in the middle of a `write`."""
    for temporary in list(_unfinished):
        with suppress(OSError):
            temporary.unlink()


def make_folder(path: PathName) -> None:
    with _reporting("make the folder", path):
        Path(path).mkdir(parents=True, exist_ok=True)


def check_writable(paths: Sequence[PathName], keep: Mapping[str, PathName | None]) -> None:
    """Fail now, and not after long work, where `write` is bound to fail or to lose something.

    `keep` has the files that must not be replaced, by what messages call them.
    """
    taken = {os.path.realpath(path): what for what, path in keep.items() if path}
    for path in paths:
        with _reporting("write", path):
            _refuse_folder(path)
            if Path(path).is_file() or not Path(path).exists():
                destination = os.path.realpath(path)
                if destination in taken:
                    raise FileError(f"writing {path} would replace {taken[destination]}")
                taken[destination] = "another result"
                tempfile.TemporaryFile(dir=Path(destination).parent).close()


def _refuse_folder(path: PathName) -> None:
    if Path(path).is_dir() or os.fspath(path).endswith(os.sep):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))


@contextmanager
def _reporting(verb: str, path: PathName) -> Iterator[None]:
    if not isinstance(path, str | os.PathLike):
        raise FileError(f"a path must be a string or a Path, not {type(path).__name__}")
    try:
        yield
    except OSError as error:
        if isinstance(path, str) and SEAL_IN_BASE64.match(os.fsencode(path)):
            raise FileError("a str is a path, so pass base64 text as text.encode()") from None
        raise FileError(f"cannot {verb} {excerpt(path)}: {error.strerror or error}") from None
    except ValueError as error:
        raise FileError(f"cannot {verb} {excerpt(path)}: {error}") from None
