"""Times Ringsmith on the cases of cases.csv, beside the fastest other library on an H100."""

import argparse
import csv
from collections.abc import Sequence
from pathlib import Path

from bench import runner

CASES = Path(__file__).with_name("cases.csv")


def read_cases(path: Path) -> list[runner.Case]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return [
            runner.Case(
                row["case"],
                row["arguments"],
                peer=row.get("peer"),
                peer_us=float(row.get("peer_us") or 0),
                floor_us=float(row.get("floor_us") or 0),
            )
            for row in csv.DictReader(file)
        ]


def main(argv: Sequence[str] | None = None) -> int:
    parser = runner.parser(__doc__)
    parser.add_argument("--cases", type=Path, default=CASES, metavar="FILE", help="another table")
    # Both values mean the default schedules. Scripts written for release 0.1 pass this.
    parser.add_argument("--schedules", choices=("shipped", "default"), help=argparse.SUPPRESS)
    options = parser.parse_args(argv)
    rows = runner.run(read_cases(options.cases), options)
    columns = (
        "case",
        "kernels",
        "median_us",
        "peer_us",
        "speedup",
        "floor_us",
        "over_floor",
        "peer",
    )
    return runner.report(rows, columns, options)
