"""Runs `ringsmith run` under compute-sanitizer's memcheck and racecheck, on all cores."""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import NamedTuple

import numpy as np

import ringsmith as rs
from bench import peers
from ringsmith._api import measurement


class Case(NamedTuple):
    arguments: str  # of `ringsmith compile`
    schedule: Mapping[str, object] | None = None


# Each shape of kernel and each word, on few limbs: racecheck's time grows with the data.
# The slowest come first.
CASES = (
    Case("bfv.multiply_relinearize --n 8192 --bits 43x2 --special-bits 43 --plain-modulus 65537"),
    Case("ckks.rotate --steps 1 --n 16384 --bits 60,50x2 --special-bits 60x2"),
    Case("ckks.multiply_relinearize --n 8192 --bits 30x4 --special-bits 30x2 --storage u32"),
    Case("ckks.multiply_relinearize --n 2048 --bits 30x11 --special-bits 30x5 --storage u32"),
    Case("ckks.rotate --steps 1 --n 1024 --bits 60,50x6 --special-bits 60x5"),
    Case("bfv.multiply --n 1024 --bits 55x9 --plain-modulus 65537", {"mix": "bytes"}),
    Case("bfv.multiply --n 1024 --bits 55x5 --plain-modulus 65537", {"mix": "words"}),
    Case("heaan.multiply --n 1024 --log-q 300 --log-big-q 300"),
    Case("bigint.multiply --operand-bits 196608"),
    Case("cyclotomic.multiply --index 2783 --modulus 1267650600228229401496703205376"),
    Case("ckks.rescale --n 16384 --bits 60,50x2"),
    Case("bgv.multiply --form coeff --n 65536 --bits 55x2"),
    Case("poly.multiply --n 131072 --bits 62"),
    Case("poly.ntt --n 131072 --bits 60"),
    Case("poly.ntt --n 65536 --bits 60x2"),
    Case("poly.intt --n 65536 --bits 50x2"),
    Case("poly.ntt --n 65536 --bits 30x2 --storage u32"),
    Case("poly.multiply --n 32768 --bits 59", {"passes": [5, 5, 5]}),
    Case("poly.multiply --n 16384 --bits 30,50,62"),
    Case("bgv.multiply --form coeff --n 8192 --bits 54x2", {"passes": [4, 9]}),
    Case("bgv.multiply --form coeff --n 4096 --bits 36,60"),
    Case("ckks.multiply --n 8192 --bits 60,40,40"),
    Case("poly.intt --n 2048 --bits 60x2 --batch 3"),
    Case("poly.multiply --n 1024 --bits 30x3 --cyclic --storage u32"),
    Case("bgv.relinearize --n 512 --bits 50x4 --limbs 3 --special-bits 60x2 --plain-modulus 256"),
    Case("bfv.rotate --steps -1 --n 256 --bits 40x2 --special-bits 41 --batch 3"),
    Case("bfv.add_plain --n 64 --bits 40x2 --plain-modulus 65537"),
    Case("poly.ntt --n 256 --bits 50x5 --batch 7"),
    Case("bgv.multiply --form coeff --n 64 --bits 40x3"),
    Case("poly.multiply --n 16 --bits 30,60 --batch 5"),
)
TOOLS = ("memcheck", "racecheck")
TIMEOUT_SECONDS = 600
RINGSMITH = (sys.executable, "-m", "ringsmith")


def benchmark_cases() -> list[Case]:
    """The benchmark's rows, with a batch cut to two."""
    rows = peers.read_cases(peers.CASES)
    return [Case(re.sub(r"--batch \d+", "--batch 2", row.arguments)) for row in rows]


class CaseError(Exception):
    """A case did not compile, did not run or was not clean."""


def execute(command: Sequence[str], folder: Path) -> str:
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise CaseError(f"it did not end within {TIMEOUT_SECONDS} s") from None
    if done.returncode != 0:
        raise CaseError(done.stdout.strip() or f"exit status {done.returncode}")
    return done.stdout


class Prepared(NamedTuple):
    folder: Path  # holds kernel.rsk and the inputs
    inputs: list[str]
    outputs: int


def prepare(case: Case, target: str, folder: Path) -> Prepared:
    folder.mkdir()
    command = [*RINGSMITH, "compile", *shlex.split(case.arguments), f"--target={target}"]
    if case.schedule:
        (folder / "schedule.json").write_text(json.dumps({"version": 1, **case.schedule}))
        command.append("--schedule=schedule.json")
    execute([*command, "--output=kernel.rsk"], folder)
    kernel = rs.load(folder / "kernel.rsk")
    inputs = {f"input{i}.npy": array for i, array in enumerate(measurement.random_inputs(kernel))}
    for name, array in inputs.items():
        np.save(folder / name, array)
    return Prepared(folder, list(inputs), len(kernel.description["outputs"]))


def sanitize(tool: str, preparation: Future[Prepared]) -> None:
    folder, inputs, outputs = preparation.result()
    command = ["compute-sanitizer", f"--tool={tool}", "--error-exitcode=1", "--print-limit=5"]
    command += [*RINGSMITH, "run", "kernel.rsk", *inputs]
    command += [f"--output={tool}{i}.npy" for i in range(outputs)]
    report = execute(command, folder)
    # The summary also counts racecheck's warnings, and is absent if nothing was instrumented.
    if "SUMMARY: 0 " not in report:
        raise CaseError(report.strip() or "compute-sanitizer printed no summary")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", required=True, help="this machine's GPU, such as sm_90")
    parser.add_argument("--benchmark", action="store_true", help="the benchmark's kernels instead")
    options = parser.parse_args()
    target = options.target
    cases = benchmark_cases() if options.benchmark else CASES
    if not shutil.which("compute-sanitizer"):
        sys.exit("error: compute-sanitizer is neither on PATH nor in $CUDA_HOME/bin")

    failures = 0
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(cores) as pool:
        # The pool takes jobs in order, so a run never waits for a compilation that has not begun.
        prepared = [
            pool.submit(prepare, case, target, Path(scratch, str(i)))
            for i, case in enumerate(cases)
        ]
        runs = {
            pool.submit(sanitize, tool, preparation): (case, tool)
            for case, preparation in zip(cases, prepared, strict=True)
            for tool in TOOLS
        }
        for run in as_completed(runs):
            case, tool = runs[run]
            title = (
                f"{tool:9} {case.arguments} {json.dumps(case.schedule) if case.schedule else ''}"
            )
            try:
                run.result()
            except (CaseError, rs.Error) as error:
                failures += 1
                print(f"FAILED {title.rstrip()}\n{error}")
            else:
                print(f"clean  {title.rstrip()}")
    print(f"{len(runs) - failures} passed, {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
