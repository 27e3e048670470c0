"""The schedules that this user has tuned.

A schedule's file is named after a hash of what it was tuned for, and is replaced whole. So a lookup
runs no compiler, and concurrent writers need no lock.
"""

import hashlib
import json
import os
import platform
import re
import warnings
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path

from ringsmith._base import files
from ringsmith._base.errors import FileError
from ringsmith._base.version import VERSION
from ringsmith._driver import compiler, schedule_files
from ringsmith._driver.compiler import Options, ScheduleText, Source

_LOCATION = re.compile(r' loc\("(?:[^"\\]|\\.)*":\d+:\d+\)')
# The lines of /proc/cpuinfo that name a processor, on x86 and on Arm.
_PROCESSOR_FIELDS = ("model name", "CPU implementer", "CPU part")


def lookup(source: Source, options: Options) -> ScheduleText | None:
    """The user's schedule for this program and device."""
    path = _user_path(source, options)
    if path is None:
        return None
    try:
        entries = schedule_files.decode(path.read_bytes())
    except FileNotFoundError:
        return None
    except OSError as error:
        ignore(path, error.strerror)
        return None
    if entries is None:
        ignore(path, "it is damaged")
        return None
    return ScheduleText(str(path), json.dumps(entries))


def store(source: Source, options: Options, schedule: Mapping[str, object]) -> None:
    path = _user_path(source, options)
    if path is None:
        warnings.warn("the schedule is not cached: there is no home folder", stacklevel=4)
        return
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        files.write([(path, schedule_files.encode(schedule))])
    except (OSError, FileError) as error:
        warnings.warn(f"the schedule is not cached: {error}", stacklevel=4)


def ignore(name: object, reason: object) -> None:
    warnings.warn(f"ignoring the cached schedule {name}: {reason}", stacklevel=5)


def root() -> Path | None:
    """The folder of this user's caches."""
    home = Path(os.environ.get("XDG_CACHE_HOME", ""))
    if not home.is_absolute():
        try:
            home = Path.home() / ".cache"
        except RuntimeError:
            return None
    return home / "ringsmith"


def _user_path(source: Source, options: Options) -> Path | None:
    folder = root()
    key = digest(*program(source, options), device(options), VERSION)
    return folder and folder / "schedules" / f"{key[:32]}.json"


def program(source: Source, options: Options) -> list[object]:
    """What is compiled and for which target. Moving a function in its file changes nothing."""
    target = compiler.resolve_target(options.target)
    storage = options.storage or source.storage
    return [_LOCATION.sub("", source.text), storage, options.twiddles, target]


def device(options: Options) -> object:
    if options.device is not None:
        try:
            return files.read_text(options.device)
        except FileError:
            return str(options.device).lower()
    target = compiler.resolve_target(options.target)
    return compiler.device_at_hand(target) if target.startswith("sm_") else processor()


def processor(*more: str) -> list[str]:
    """The lines of /proc/cpuinfo that name the processor, and those of `more` fields."""
    fields = (*_PROCESSOR_FIELDS, *more)
    try:
        with Path("/proc/cpuinfo").open(errors="replace") as file:
            return [ln for ln in takewhile(str.strip, file) if ln.startswith(fields)]
    except OSError:
        return [platform.machine()]


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()
