"""Compiles and solves cases in parallel, then times each alone and checks what its calls wrote."""

import argparse
import fnmatch
import hashlib
import json
import multiprocessing
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import recipe_oracle
import ringsmith as rs
from ringsmith._api import measurement
from ringsmith._cli import build_parser, programs
from ringsmith._cli import compile as compile_command
from ringsmith._driver import compiler
from ringsmith._runtime import binding
from ringsmith._runtime.binding import Array

Row = dict[str, Any]

CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Case:
    name: str
    arguments: str  # of `ringsmith compile`, starting with a recipe
    schedule: Mapping[str, object] | None = None
    peer: str | None = None
    peer_us: float | None = None
    floor_us: float | None = None


def parser(description: str) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    result.add_argument("names", nargs="*", metavar="CASE", help="names or patterns; default: all")
    result.add_argument("--target", default="auto")
    result.add_argument("--device")
    result.add_argument("--schedule", type=Path, metavar="FILE", help="applies to every case")
    result.add_argument("--replay", choices=binding.REPLAYS, default="auto")
    result.add_argument("--threads", type=int, default=1, help="for a CPU target")
    result.add_argument("--json", action="store_true")
    return result


def select(cases: Sequence[Case], patterns: Sequence[str]) -> list[Case]:
    names = [case.name for case in cases]
    for pattern in patterns:
        if not fnmatch.filter(names, pattern):
            sys.exit(f"error: no case matches {pattern}; there are {', '.join(names)}")
    return [c for c in cases if any(fnmatch.fnmatch(c.name, p) for p in patterns or ["*"])]


def program(arguments: str, target: str) -> tuple[compiler.Source, compiler.Options]:
    """What `ringsmith compile` makes of a case's arguments."""
    parsed = build_parser().parse_args(["compile", f"--target={target}", *shlex.split(arguments)])
    return programs.source(parsed), compile_command.options(parsed)


def run(cases: Sequence[Case], options: argparse.Namespace) -> list[Row]:
    """A row for each selected case. One that failed has an `error` and no time."""
    selected = select(cases, options.names)
    try:
        schedule = json.loads(options.schedule.read_bytes()) if options.schedule else {}
    except (OSError, ValueError) as error:
        sys.exit(f"error: cannot read {options.schedule}: {error}")
    target = compiler.resolve_target(options.target)
    flags = [f"--target={target}", *([f"--device={options.device}"] if options.device else [])]

    print(f"Compiling {len(selected)} cases for {target}", file=sys.stderr)
    with ThreadPoolExecutor(CORES) as pool:
        compiled = [pool.submit(_compile, case, flags, schedule) for case in selected]
    print("Computing the expected outputs", file=sys.stderr)
    expected = _solve(selected, compiled)
    rows = []
    for case in selected:
        row: Row = {"case": case.name, "arguments": case.arguments, "target": target}
        try:
            # Popping lets each kernel's device memory go before the next is loaded.
            row |= _measure(case, compiled.pop(0).result(), expected, options) | {"error": None}
        except rs.Error as error:
            row |= {"median_us": None, "error": str(error)}
        if case.peer_us:
            speedup = row["median_us"] and case.peer_us / row["median_us"]
            row |= {"peer": case.peer, "peer_us": case.peer_us, "speedup": speedup}
        if case.floor_us:
            distance = row["median_us"] and row["median_us"] / case.floor_us
            row |= {"floor_us": case.floor_us, "over_floor": distance}
        print(f"{case.name}: {row['error'] or _cell(row['median_us']) + ' µs'}", file=sys.stderr)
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
        command += [*flags, "--no-cache", f"--output={bundle}"]
        if choices := {**schedule, **(case.schedule or {})}:
            schedule_file.write_text(json.dumps(choices))
            command.append(f"--schedule={schedule_file}")
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise rs.CompileError(done.stderr.strip().removeprefix("error: "))
        sys.stderr.write(done.stderr)
        return rs.load(bundle)


def _solve(cases: Sequence[Case], compiled: Sequence[Future[rs.Kernel]]) -> dict[str, bytes]:
    """The digest of the right output, by arguments: the same ones get the same seeded inputs."""
    kernels = {
        case.arguments: future.result()
        for case, future in zip(cases, compiled, strict=True)
        if not future.exception()
    }
    # The oracles hold the interpreter's lock, so they need processes. None touches the device.
    workers = max(1, min(CORES, len(kernels)))
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork")) as pool:
        return dict(zip(kernels, pool.map(_expected, kernels, kernels.values()), strict=True))


def _expected(arguments: str, kernel: rs.Kernel) -> bytes:
    return _digest(recipe_oracle.evaluate(arguments, kernel, measurement.random_inputs(kernel)))


def _digest(array: Array) -> bytes:
    return hashlib.sha256(np.ascontiguousarray(array, np.uint64).data).digest()


def _measure(
    case: Case, kernel: rs.Kernel, expected: Mapping[str, bytes], options: argparse.Namespace
) -> Row:
    inputs = measurement.random_inputs(kernel)
    timing = measurement.measure(kernel, inputs, threads=options.threads, replay=options.replay)
    if _digest(timing.outputs[0]) != expected[case.arguments]:
        raise rs.KernelError("the output is wrong")
    description = kernel.description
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
