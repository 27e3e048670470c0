"""Compiles with the schedule that applies: the one given, a remembered one, or the default."""

from dataclasses import replace

from ringsmith import _cache, _compiler, _schedules
from ringsmith._compiler import Options, ScheduleText, Source
from ringsmith._errors import CompileError


def build(source: Source, options: Options, emit: str = "bundle", *, cache: bool) -> bytes:
    if cache and options.schedule is None:
        for schedule in _cache.lookup(source, options):
            output = _with_remembered(source, options, schedule, emit)
            if output is not None:
                return output
    return _compiler.run(source, _schedules.upgraded(source, options), emit)


def _with_remembered(
    source: Source, options: Options, schedule: ScheduleText, emit: str
) -> bytes | None:
    try:
        options = _schedules.upgraded(source, replace(options, schedule=schedule))
        return _compiler.run(source, options, emit)
    except CompileError as error:
        if not _schedules.is_at_fault(error):
            raise
        _cache.ignore(schedule.name, str(error).replace(f" {schedule.name}", ""))
        return None
