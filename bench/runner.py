"""Compiles cases in parallel, then times each alone and checks what the timed calls wrote."""

import argparse
import fnmatch
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import oracle
import ringsmith as rs
from ringsmith import _compiler, _runtime, _timing
from ringsmith._runtime import Array

Row = dict[str, Any]


@dataclass(frozen=True)
class Case:
    name: str
    arguments: str  # of `ringsmith compile`, starting with a recipe
    schedule: Mapping[str, object] | None = None
    peer: str | None = None
    peer_us: float | None = None


def parser(description: str) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    result.add_argument("names", nargs="*", metavar="CASE", help="names or patterns; default: all")
    result.add_argument("--target", default="auto")
    result.add_argument("--device")
    result.add_argument("--schedule", type=Path, metavar="FILE", help="applies to every case")
    result.add_argument("--replay", choices=_runtime.REPLAYS, default="auto")
    result.add_argument("--threads", type=int, default=1, help="for a CPU target")
    result.add_argument("--json", action="store_true")
    return result


def run(cases: Sequence[Case], options: argparse.Namespace) -> list[Row]:
    """A row for each selected case. One that failed has an `error` and no time."""
    names = [case.name for case in cases]
    for pattern in options.names:
        if not fnmatch.filter(names, pattern):
            sys.exit(f"error: no case matches {pattern}; there are {', '.join(names)}")
    patterns = options.names or ["*"]
    selected = [c for c in cases if any(fnmatch.fnmatch(c.name, p) for p in patterns)]
    try:
        schedule = json.loads(options.schedule.read_bytes()) if options.schedule else {}
    except (OSError, ValueError) as error:
        sys.exit(f"error: cannot read {options.schedule}: {error}")
    target = _compiler.resolve_target(options.target)
    flags = [f"--target={target}", *([f"--device={options.device}"] if options.device else [])]

    print(f"Compiling {len(selected)} cases for {target}", file=sys.stderr)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        compiled = [pool.submit(_compile, case, flags, schedule) for case in selected]
    rows, expected = [], _Oracle()
    for case in selected:
        print(f"Timing and checking {case.name}", file=sys.stderr)
        row: Row = {"case": case.name, "arguments": case.arguments, "target": target}
        try:
            # Popping lets each kernel's device memory go before the next is loaded.
            row |= _measure(case, compiled.pop(0).result(), expected, options) | {"error": None}
        except rs.Error as error:
            row |= {"median_us": None, "error": str(error)}
        if case.peer_us:
            speedup = row["median_us"] and case.peer_us / row["median_us"]
            row |= {"peer": case.peer, "peer_us": case.peer_us, "speedup": speedup}
        rows.append(row)
    return rows


def report(rows: Sequence[Row], columns: Sequence[str], options: argparse.Namespace) -> int:
    """Print JSON or a Markdown table, and give the exit status."""
    failures = [row for row in rows if row["error"]]
    if options.json:
        print(json.dumps(rows, indent=2))
    else:
        header, *body = [list(columns), *([_cell(row.get(c)) for c in columns] for row in rows)]
        widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
        for cells in (header, ["-" * width for width in widths], *body):
            print("|", " | ".join(map(str.ljust, cells, widths)), "|")
    for row in failures:
        print(f"error: {row['case']}: {row['error']}", file=sys.stderr)
    return 1 if failures else 0


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.2f}" if isinstance(value, float) else str(value)


def _compile(case: Case, flags: Sequence[str], schedule: Mapping[str, object]) -> rs.Kernel:
    with tempfile.TemporaryDirectory() as folder:
        bundle, schedule_file = Path(folder, "kernel.rsk"), Path(folder, "schedule.json")
        command = [sys.executable, "-m", "ringsmith", "compile", *shlex.split(case.arguments)]
        command += [*flags, f"--output={bundle}"]
        if choices := {**schedule, **(case.schedule or {})}:
            schedule_file.write_text(json.dumps(choices))
            command.append(f"--schedule={schedule_file}")
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise rs.CompileError(done.stderr.strip().removeprefix("error: "))
        sys.stderr.write(done.stderr)
        return rs.load(bundle)


class _Oracle:
    """Remembers its last answer: cases with the same arguments get the same seeded inputs."""

    def __init__(self) -> None:
        self._last: dict[str, Array] = {}

    def __call__(self, arguments: str, ring: rs.Ring, inputs: Sequence[Array]) -> Array:
        if arguments not in self._last:
            self._last = {arguments: oracle.recipe(arguments.split(maxsplit=1)[0], ring, inputs)}
        return self._last[arguments]


def _measure(case: Case, kernel: rs.Kernel, expected: _Oracle, options: argparse.Namespace) -> Row:
    inputs = _timing.random_inputs(kernel)
    timing = _timing.measure(kernel, inputs, threads=options.threads, replay=options.replay)
    description = kernel.description
    ring = rs.Ring(
        description["n"],
        description["moduli"],
        roots=description["roots"] if "--roots" in case.arguments else None,
        cyclic=description["cyclic"],
    )
    ring = ring.eval if description["inputs"][0]["form"] == "eval" else ring
    if not np.array_equal(timing.outputs[0], expected(case.arguments, ring, inputs)):
        raise rs.KernelError("the output is wrong")
    choices = (
        " ".join(filter(None, (group.get(key) for key in ("word", "constants", "products"))))
        for group in description["arithmetic"]
    )
    return {
        "median_us": timing.median_us,
        "batches_us": timing.batches_us,
        "kernels": description["kernels"],
        "arithmetic": ", ".join(dict.fromkeys(choices)),
    }
