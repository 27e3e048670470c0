"""Tunes the cases of cases.csv, and writes the files for python/ringsmith/schedules."""

import argparse
import glob
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import ringsmith as rs
from bench import peers, runner
from ringsmith._base import files
from ringsmith._driver import saved_schedules, schedule_files
from ringsmith._driver.tuning import tuner


def _tune(case: runner.Case, options: argparse.Namespace) -> runner.Row:
    source, settings = runner.program(case.arguments, options.target)
    if options.resume and (shipped := saved_schedules.shipped(source, settings)):
        settings = replace(settings, schedule=schedule_files.choices(json.loads(shipped.text)))
    tuned = tuner.tune(source, settings, budget=options.budget, cache=False)
    path = options.output / saved_schedules.shipped_name(case.name, source, settings)
    files.write([(path, schedule_files.encode(tuned.schedule))])
    # The name holds a hash of the program, so the file of an earlier program is of no more use.
    for other in options.output.glob(f"{glob.escape(case.name)}.*.json"):
        if other != path:
            other.unlink()
    return {
        "default_us": tuned.default_us,
        "tuned_us": tuned.best_us,
        "speedup": tuned.default_us / tuned.best_us,
        "schedule": json.dumps(schedule_files.choices(tuned.schedule)),
    }


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CASE", help="names or patterns; default: all")
    parser.add_argument("--cases", type=Path, default=peers.CASES, metavar="FILE")
    parser.add_argument("--target", default="auto")
    parser.add_argument("--budget", type=float, default=tuner.DEFAULT_BUDGET, help="for each case")
    parser.add_argument("--output", type=Path, required=True, metavar="DIR")
    parser.add_argument("--resume", action="store_true", help="start from the shipped schedules")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args(argv)
    options.output.mkdir(parents=True, exist_ok=True)
    rows: list[runner.Row] = []
    for case in runner.select(peers.read_cases(options.cases), options.names):
        print(f"Tuning {case.name}", file=sys.stderr)
        try:
            rows.append({"case": case.name, **_tune(case, options), "error": None})
        except rs.Error as error:
            rows.append({"case": case.name, "error": str(error)})
    return runner.report(rows, ("case", "default_us", "tuned_us", "speedup", "schedule"), options)


if __name__ == "__main__":
    sys.exit(main())
