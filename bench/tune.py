"""Tunes the cases of cases.csv, to show how far the default schedules are from the best found."""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import ringsmith as rs
from bench import peers, runner
from ringsmith._base import files
from ringsmith._driver import schedule_files
from ringsmith._driver.tuning import tuner


def _tune(case: runner.Case, options: argparse.Namespace) -> runner.Row:
    source, settings = runner.program(case.arguments, options.target)
    path = options.output / f"{case.name}.json"
    if options.resume and path.exists():
        settings = replace(settings, schedule=path)
    tuned = tuner.tune(source, settings, budget=options.budget, cache=False)
    files.write([(path, schedule_files.encode(tuned.schedule))])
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
    parser.add_argument("--resume", action="store_true", help="start from the schedules in DIR")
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
