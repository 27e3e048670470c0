"""`ringsmith tune`."""

import argparse

from ringsmith._base import files
from ringsmith._cli import compile as compile_command
from ringsmith._cli import parameters, programs
from ringsmith._driver import schedule_files
from ringsmith._driver.tuning import tuner

SUMMARY = "time schedules for a program on this machine, and compile it with the fastest"


def configure(parser: argparse.ArgumentParser) -> None:
    compile_command.configure_program(parser, schedule_help="a schedule to start from")
    parser.add_argument(
        "-o", "--output", metavar="OUT.rsk", required=True, help="where to write the bundle"
    )
    group = parser.add_argument_group("tuning")
    group.add_argument(
        "--budget",
        type=float,
        default=tuner.DEFAULT_BUDGET,
        metavar="SECONDS",
        help="the time that tuning may take (default: %(default)g)",
    )
    group.add_argument("--save-schedule", metavar="FILE", help="write the fastest schedule here")
    group.add_argument(
        "--threads",
        type=parameters.positive,
        default=1,
        metavar="K",
        help="CPU threads to tune for (default: 1)",
    )


def execute(arguments: argparse.Namespace) -> int:
    source = programs.source(arguments)
    sources = compile_command.sources(arguments)
    files.check_writable([arguments.output], sources)
    if arguments.save_schedule:  # It may replace the schedule that it started from.
        others = {**sources, "the schedule": None, "the bundle": arguments.output}
        files.check_writable([arguments.save_schedule], others)
    tuned = tuner.tune(
        source,
        compile_command.options(arguments),
        budget=arguments.budget,
        threads=arguments.threads,
        cache=arguments.cache,
    )
    written = [(arguments.output, tuned.bundle)]
    if arguments.save_schedule:
        written.append((arguments.save_schedule, schedule_files.encode(tuned.schedule)))
    files.write(written)
    return 0
