"""Compiles with the schedule that applies: the one given, a remembered one, or the default."""

import warnings
from dataclasses import replace

from ringsmith import _bundle_cache, _cache, _compiler, _schedules
from ringsmith._compiler import Options, ScheduleText, Source
from ringsmith._errors import CompileError


def build(source: Source, options: Options, emit: str = "bundle", *, cache: bool) -> bytes:
    if cache and options.schedule is None:
        for schedule in _cache.lookup(source, options):
            output = _with_remembered(source, options, schedule, emit)
            if output is not None:
                return output
    return _run(source, _schedules.upgraded(source, options), emit, cache=cache)


def _with_remembered(
    source: Source, options: Options, schedule: ScheduleText, emit: str
) -> bytes | None:
    try:
        options = _schedules.upgraded(source, replace(options, schedule=schedule))
        return _run(source, options, emit, cache=True)
    except CompileError as error:
        if not _schedules.is_at_fault(error):
            raise
        _cache.ignore(schedule.name, str(error).replace(f" {schedule.name}", ""))
        return None


def _run(source: Source, options: Options, emit: str, *, cache: bool) -> bytes:
    """A bundle that came with warnings is not kept, so that they are given every time."""
    entry = _bundle_cache.entry(source, options) if cache and emit == "bundle" else None
    if entry and (bundle := _bundle_cache.read(entry)):
        return bundle
    output, messages = _compiler.attempt(source, options, emit)
    for message in messages:
        warnings.warn(message, stacklevel=4)
    if entry and not messages:
        _bundle_cache.write(entry, output)
    return output
