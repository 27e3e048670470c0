"""Compiles with the schedule that applies: the one given, a remembered one, or the default."""

import warnings
from dataclasses import replace

from ringsmith._driver import bundle_cache, compiler, saved_schedules, schedule_files
from ringsmith._driver.compiler import Options, ScheduleText, Source


def build(source: Source, options: Options, emit: str = "bundle", *, cache: bool) -> bytes:
    if cache and options.schedule is None:
        for schedule in saved_schedules.lookup(source, options):
            output = _with_remembered(source, options, schedule, emit)
            if output is not None:
                return output
    return _run(source, schedule_files.upgraded(source, options), emit, cache=cache)


def _with_remembered(
    source: Source, options: Options, schedule: ScheduleText, emit: str
) -> bytes | None:
    try:
        options = schedule_files.upgraded(source, replace(options, schedule=schedule))
        return _run(source, options, emit, cache=True)
    except compiler.ScheduleError as error:
        saved_schedules.ignore(schedule.name, str(error).replace(f" {schedule.name}", ""))
        return None


def _run(source: Source, options: Options, emit: str, *, cache: bool) -> bytes:
    """A bundle that came with warnings is not kept, so that they are given every time."""
    entry = bundle_cache.entry(source, options) if cache and emit == "bundle" else None
    if entry and (bundle := bundle_cache.read(entry)):
        return bundle
    output, messages = compiler.attempt(source, options, emit)
    for message in messages:
        warnings.warn(message, stacklevel=4)
    if entry and not messages:
        bundle_cache.write(entry, output)
    return output
