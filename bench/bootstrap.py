"""Times the bootstrap and an iteration of the training example, and checks their errors.

Compiling and making keys go side by side. Then each case is checked and timed alone.
"""

import argparse
import multiprocessing
import os
import runpy
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

import ringsmith as rs
from bench import runner
from ringsmith._api import arguments, measurement
from ringsmith._api.program import constants_of
from ringsmith._driver import compiler
from ringsmith._he.slots import Slots
from ringsmith._runtime.bare_kernel import bundle_of

_Result = TypeVar("_Result")
_Compiled = tuple[rs.Program, float]

CASES = [runner.Case(name, "") for name in ("bootstrap", "bootstrap-real", "training")]
COLUMNS = (
    *("case", "median_ms", "random", "ones", "corners", "one_sided", "in_a_row", "simulated"),
    *("launches", "compile_s", "bundle_mb", "keys_s", "first_call_s", "device_gb", "same_bits"),
)
MAX_ERROR, MAX_TRAINING_ERROR = 2e-6, 1e-4
_TRAINING = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "25_training.py"))


def data(slots: int, *, is_real: bool) -> dict[str, Slots]:
    """Random slots flatter a bootstrap, since their errors cancel. The others do not."""
    random = np.random.default_rng(0)
    parts = {
        "random": random.uniform(-1, 1, (2, slots)),
        "ones": np.ones((2, slots)),
        "corners": random.choice([-1.0, 1.0], (2, slots)),
        "one_sided": random.uniform(0, 1, (2, slots)),
    }
    return {name: x if is_real else x + 1j * y for name, (x, y) in parts.items()}


def timed(action: Callable[[], _Result]) -> tuple[_Result, float]:
    start = time.perf_counter()
    return action(), time.perf_counter() - start


def bootstrap(x: rs.Encrypted) -> rs.Encrypted:
    return x.bootstrap()


def repeated(function: Callable[[_Result], _Result], times: int, x: _Result) -> _Result:
    for _ in range(times):
        x = function(x)
    return x


def compiled(name: str, target: str, options: argparse.Namespace) -> _Compiled:
    """The program, and the processor time that this process and its tools took for it."""
    start = sum(os.times()[:4])
    levels = _TRAINING["LEVELS"] if name == "training" else options.levels
    context = rs.CKKS.bootstrappable(n=options.n, levels=levels, slots=options.slots)
    kind = context.ciphertext(levels=0, interval=(-1, 1) if name == "bootstrap-real" else None)
    function, types = bootstrap, [kind]
    if name == "training":
        function, types = _TRAINING["iteration"], _TRAINING["types"](context)
    tuning = {"device": options.device, "schedule": options.schedule}
    settings = tuning if target == options.target else {}
    program = rs.compile(function, types, target=target, cache=False, **settings)
    return program, sum(os.times()[:4]) - start


@dataclass
class Trial:
    """A program with a client's keys, and what has been measured of it."""

    program: rs.Program
    client: rs.Client
    keys: rs.EvaluationKeys
    row: runner.Row
    threads: int

    @staticmethod
    def prepared(name: str, compiling: Future[_Compiled], options: argparse.Namespace) -> "Trial":
        program, seconds = compiling.result()
        if options.save:
            program.save(options.save / f"{name}.rsk")
        client, description = program.context.client(insecure=True), program.description
        keys, keys_seconds = timed(lambda: client.evaluation_keys(program))
        row = {
            "case": name,
            "target": description["target"],
            "launches": description["kernels"],
            "compile_s": seconds,
            "bundle_mb": len(bundle_of(program).data) / 1e6,
            "keys_s": keys_seconds,
            "device_gb": description["peak_bytes"] / 1e9,
            "error": None,
        }
        return Trial(program, client, keys, row, options.threads)

    def call(self, *inputs: rs.Ciphertext) -> rs.Ciphertext:
        start = time.perf_counter()
        y: rs.Ciphertext = self.program(*inputs, keys=self.keys, threads=self.threads)
        np.asarray(y.residues)
        self.row.setdefault("first_call_s", time.perf_counter() - start)
        return y

    def check(self, column: str, y: rs.Ciphertext, expected: Slots, limit: float) -> None:
        error = np.abs(self.client.decrypt(y) - expected).max()
        self.row[column] = f"{error:.1e}"
        if not error <= limit:
            self.row["error"] = f"the error of {column} is {error:.1e}, above {limit:.1e}"

    def bootstrap(self, rounds: int) -> list[rs.Ciphertext]:
        """Check each kind of data, and then bootstraps in a row. Gives a call's arguments."""
        (kind,) = self.program.inputs
        cases = data(kind.context.slots, is_real=bool(kind.interval))
        for name, values in cases.items():
            y = self.call(x := self.client.encrypt(values, kind))
            self.check(name, y, values, MAX_ERROR)
        if rounds > 1:
            y = repeated(self.call, rounds, x)
            (predicted,) = rs.simulate(
                lambda z: repeated(bootstrap, rounds, z), [kind], values
            ).errors
            self.row["simulated"] = f"{predicted:.1e}"
            self.check("in_a_row", y, values, predicted)
        return [x]

    def train(self, rounds: int) -> list[rs.Ciphertext]:
        slots, iterations = self.client.context.slots, min(rounds, _TRAINING["ITERATIONS"])
        rows = _TRAINING["samples"](slots // _TRAINING["FEATURES"])
        weights, samples = map(self.client.encrypt, (0, rows.ravel()), self.program.inputs)
        for _ in range(iterations):
            weights = self.call(weights, samples)
        expected = np.resize(_TRAINING["trained"](rows, iterations), slots)
        self.check("in_a_row", weights, expected, MAX_TRAINING_ERROR)
        return [weights, samples]

    def time(self, inputs: Sequence[rs.Ciphertext], options: argparse.Namespace) -> Any:  # noqa: ANN401
        """The timed calls must give the bits of an ordinary call, which are returned."""
        program, words = self.program, np.asarray(self.call(*inputs).residues)
        keys = [key.on_host() for key in arguments.key_operands(program.load_keys(self.keys))]
        operands = (
            [np.asarray(x.residues) for x in inputs] + keys + constants_of(program).on_host(0)
        )
        timing = measurement.measure(
            program, operands, threads=self.threads, replay=options.replay, batch_us=1e6
        )
        if not np.array_equal(timing.outputs[0], words):
            self.row["error"] = "the timed calls gave other bits"
        self.row |= {"median_ms": timing.median_us / 1000, "batches_us": timing.batches_us}
        if options.profile:
            print(*self._profile(measurement.time_launches(program, operands)), sep="\n")
        return words

    def _profile(self, times: Sequence[float]) -> list[str]:
        launches = zip(self.program.description["launches"], times, strict=True)
        return [
            f"{self.row['case']} {i:3} {us:8.1f} µs {x['bytes'] / 1e6:7.1f} MB  {x['kernel']}"
            for i, (x, us) in enumerate(launches)
        ]


def measure(
    trial: Trial, twins: Sequence[Future[_Compiled]], options: argparse.Namespace
) -> runner.Row:
    """`twins` are the same program for other targets."""
    run = trial.train if trial.row["case"] == "training" else trial.bootstrap
    words = trial.time(inputs := run(options.rounds), options)
    print(f"Measured {trial.row}", file=sys.stderr)
    for twin, _ in (compiling.result() for compiling in twins):
        theirs = twin(*inputs, keys=trial.keys, threads=runner.CORES).residues
        trial.row["same_bits"] = np.array_equal(theirs, words)
        if not trial.row["same_bits"]:
            trial.row["error"] = f"{options.same_as} gives other bits"
    return trial.row


def main(argv: Sequence[str] | None = None) -> int:
    parser = runner.parser(__doc__)
    parser.add_argument("--n", type=int, default=65536)
    parser.add_argument("--levels", type=int, default=13, help="but the example keeps its own")
    parser.add_argument("--slots", type=int)
    parser.add_argument("--rounds", type=int, default=100, help="the most calls in a row")
    parser.add_argument("--same-as", metavar="TARGET", help="which must give the same bits")
    parser.add_argument("--profile", action="store_true", help="print each launch's time")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="keep the bundles there")
    options = parser.parse_args(argv)
    options.target = compiler.resolve_target(options.target)
    names = [case.name for case in runner.select(CASES, options.names)]
    with (
        ProcessPoolExecutor(runner.CORES, multiprocessing.get_context("fork")) as processes,
        ThreadPoolExecutor(runner.CORES) as threads,
    ):
        targets = [target for target in (options.target, options.same_as) if target]
        programs = {x: [processes.submit(compiled, x, t, options) for t in targets] for x in names}
        trials = {x: threads.submit(Trial.prepared, x, programs[x][0], options) for x in names}
    rows = []
    for name in names:
        try:
            # Popping lets a case's memory go before the next is loaded.
            rows.append(measure(trials.pop(name).result(), programs.pop(name)[1:], options))
        except rs.Error as error:  # noqa: PERF203
            rows.append({"case": name, "error": str(error)})
    return runner.report(rows, COLUMNS, options)


if __name__ == "__main__":
    raise SystemExit(main())
