"""Schedule files: writing readable ones, and salvaging those of older releases."""

import json
import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ringsmith._base import capabilities
from ringsmith._base.version import VERSION
from ringsmith._driver import compiler
from ringsmith._driver.compiler import Options, Source

Schedule = dict[str, Any]

FORMAT_VERSION = capabilities.SCHEDULE_VERSION
_STAMPS = ("version", "compiler", "program")


def stamped(schedule: Mapping[str, Any], fingerprint: str) -> Schedule:
    """The schedule, with what wrote it and for which program."""
    stamps = zip(_STAMPS, (FORMAT_VERSION, VERSION, fingerprint), strict=True)
    return {**dict(stamps), **choices(schedule)}


def choices(schedule: Mapping[str, Any]) -> Schedule:
    return {key: value for key, value in schedule.items() if key not in _STAMPS}


def encode(schedule: Mapping[str, Any]) -> bytes:
    """JSON with one entry on each line, so that differences are easy to read."""
    lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in schedule.items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def decode(text: str | bytes) -> Schedule | None:
    try:
        entries = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return entries if isinstance(entries, dict) else None


def upgraded(source: Source, options: Options) -> Options:
    """Drop the entries of an older release's schedule that the compiler refuses, with warnings."""
    if options.schedule is None:
        return options
    given = compiler.ScheduleText.of(options.schedule)
    entries = decode(given.text)
    if entries is None or not _is_older(entries):
        return replace(options, schedule=given)
    entries["version"] = FORMAT_VERSION
    while True:
        options = replace(options, schedule=replace(given, text=json.dumps(entries)))
        try:
            compiler.describe(source, options)
        except compiler.ScheduleError as error:
            key = next((key for key in error.keys if key in entries), None)
            if key is None:
                raise
            del entries[key]
            message = f'dropping "{key}" from a schedule of an older Ringsmith: {error}'
            warnings.warn(message, stacklevel=4)
        else:
            return options


def _is_older(entries: Schedule) -> bool:
    version = entries.get("version", FORMAT_VERSION)
    if type(version) is not int or version > FORMAT_VERSION:
        return False
    release = _release(entries.get("compiler"))
    return version < FORMAT_VERSION or () < release < _release(VERSION)


def _release(name: object) -> tuple[int, ...]:
    match = re.search(r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})", name) if isinstance(name, str) else None
    return tuple(map(int, match.groups())) if match else ()
