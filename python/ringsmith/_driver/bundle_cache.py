"""Bundles that were compiled before, so that compiling again costs a hash and a read.

A bundle's file is named after a hash of all that the compiler saw, and is replaced whole. So
concurrent writers need no lock. The cache only saves time: whatever goes wrong in it is a miss.
"""

import contextlib
import hashlib
import os
from pathlib import Path

from ringsmith._base import files, tools
from ringsmith._base.errors import FileError
from ringsmith._base.version import VERSION
from ringsmith._driver import compiler, saved_schedules
from ringsmith._driver.compiler import Options, ScheduleText, Source

# Beyond this, the entries that were used longest ago are removed.
MAX_BYTES = 1 << 30
_FORMAT = b"ringsmith bundle cache 1\n"


def entry(source: Source, options: Options) -> Path | None:
    """Where this compile's bundle is kept, if there is a cache."""
    root = saved_schedules.root()
    if root is None:
        return None
    target = compiler.resolve_target(options.target)
    assembler = tools.assembler_and_disassembler(target) if target.startswith("sm_") else None
    key = saved_schedules.digest(
        *saved_schedules.program(source, options),
        options.checked,
        options.schedule is None or ScheduleText.of(options.schedule).text,
        saved_schedules.device(options),
        saved_schedules.processor("flags", "Features"),
        [_identity(tool) for tool in (tools.native("ringsmith-compile"), *(assembler or ()))],
        VERSION,
    )
    return root / "bundles" / key


def read(path: Path) -> bytes | None:
    try:
        data = path.read_bytes()
    except OSError:
        return None
    bundle = data[len(_header(b"")) :]
    if data != _header(bundle) + bundle:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    return bundle


def write(path: Path, bundle: bytes) -> None:
    with contextlib.suppress(OSError, FileError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        files.write([(path, _header(bundle) + bundle)], private=True)
        _trim(path.parent)


def _header(bundle: bytes) -> bytes:
    return _FORMAT + hashlib.sha256(bundle).digest()


def _identity(tool: Path) -> list[object]:
    """Replacing or rebuilding a file changes its ctime, which no tool can set back."""
    status = tool.stat()
    return [str(tool.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _trim(folder: Path) -> None:
    entries = []
    for path in folder.iterdir():
        with contextlib.suppress(FileNotFoundError):  # Another process is trimming too.
            status = path.stat()
            entries.append((status.st_mtime_ns, status.st_size, path))
    total = 0
    for _, size, path in sorted(entries, reverse=True):
        total += size
        if total > MAX_BYTES:
            path.unlink(missing_ok=True)
