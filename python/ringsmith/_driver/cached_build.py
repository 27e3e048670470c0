"""Compiles with the schedule that applies: the one given, a remembered one, or the default."""

import warnings
from dataclasses import replace

from ringsmith._base import progress
from ringsmith._driver import bundle_cache, compiler, saved_schedules, schedule_files, sections
from ringsmith._driver.compiler import Options, ScheduleText, Source


def build(source: Source, options: Options, emit: str = "bundle", *, cache: bool) -> bytes:
    output = None
    if cache and options.schedule is None and (known := saved_schedules.lookup(source, options)):
        output = _with_remembered(source, options, known, emit)
    output = output or _run(source, schedule_files.upgraded(source, options), emit, cache=cache)
    return completed(output, source, options, cache=cache) if emit == "bundle" else output


def completed(bundle: bytes, source: Source, options: Options, *, cache: bool) -> bytes:
    """Add the metadata and the constants. The compiler sees neither, so they may change freely."""
    if source.metadata is None:
        return bundle
    plain = replace(
        options, schedule=None, storage=options.storage or source.storage, checked=False
    )
    more = [(sections.PROGRAM_CONSTANT, data) for data in source.constants]
    more += [(sections.EXPANDER, _run(x, plain, "bundle", cache=cache)) for x in source.expanders]
    return sections.extended(bundle, source.metadata, more)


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
    with progress.stage(f"making the kernels of {source.name}"):
        output, messages = compiler.attempt(source, options, emit)
    for message in messages:
        warnings.warn(message, stacklevel=4)
    if entry and not messages:
        bundle_cache.write(entry, output)
    return output
