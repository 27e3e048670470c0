"""Compiles the bootstrap, makes its keys, checks its error and times it."""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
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

CASES = [runner.Case("bootstrap", "complex"), runner.Case("bootstrap-real", "real")]
COLUMNS = (
    *("case", "median_ms", "random", "ones", "corners", "one_sided", "launches"),
    *("compile_s", "bundle_mb", "keys_s", "first_call_s", "device_gb"),
)
MAX_ERROR = 2e-6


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


def measure(case: runner.Case, client: rs.Client, options: argparse.Namespace) -> runner.Row:
    is_real = case.arguments == "real"
    kind = client.context.ciphertext(levels=0, interval=(-1, 1) if is_real else None)
    settings = {name: getattr(options, name) for name in ("target", "device", "schedule")}
    print(f"Compiling {case.name}", file=sys.stderr)
    program, seconds = timed(lambda: rs.compile(bootstrap, [kind], cache=False, **settings))
    if options.save:
        program.save(options.save / f"{case.name}.rsk")
    description = program.description
    row: runner.Row = {
        "case": case.name,
        "target": description["target"],
        "launches": description["kernels"],
        "compile_s": seconds,
        "bundle_mb": len(bundle_of(program).data) / 1e6,
        "device_gb": description["peak_bytes"] / 1e9,
        "error": None,
    }
    if not options.unchecked:
        return row | checked(program, client, data(client.context.slots, is_real=is_real), options)
    timing = _timing(program, measurement.random_inputs(program), options)
    return row | {"median_ms": timing.median_us / 1000, "batches_us": timing.batches_us}


def checked(
    program: rs.Program, client: rs.Client, cases: dict[str, Slots], options: argparse.Namespace
) -> runner.Row:
    """The timed calls must leave the bits of the last call that was checked."""
    print("Making keys", file=sys.stderr)
    keys, seconds = timed(lambda: client.evaluation_keys(program))
    row: runner.Row = {"keys_s": seconds}
    for name, values in cases.items():
        x = client.encrypt(values, program.inputs[0])
        start = time.perf_counter()
        y = program(x, keys=keys, threads=options.threads)
        words = np.asarray(y.residues)
        row.setdefault("first_call_s", time.perf_counter() - start)
        error = np.abs(client.decrypt(y) - values).max()
        row[name] = f"{error:.1e}"
        if not error <= MAX_ERROR:
            row["error"] = f"the error on {name} slots is {error:.1e}"
    print(f"Timing, after {row}", file=sys.stderr)
    operands = [key.numpy() for key in arguments.key_operands(program.load_keys(keys))]
    timing = _timing(program, [x.residues, *operands, *constants_of(program).on_host(0)], options)
    if not np.array_equal(timing.outputs[0], words):
        row["error"] = "the timed calls gave other bits"
    return row | {"median_ms": timing.median_us / 1000, "batches_us": timing.batches_us}


def bootstrap(x: rs.Encrypted) -> rs.Encrypted:
    return x.bootstrap()


def _timing(
    program: rs.Program, inputs: Sequence[Any], options: argparse.Namespace
) -> measurement.Timing:
    return measurement.measure(
        program, inputs, threads=options.threads, replay=options.replay, batch_us=2e6
    )


def main(argv: Sequence[str] | None = None) -> int:
    parser = runner.parser(__doc__)
    parser.add_argument("--n", type=int, default=65536)
    parser.add_argument("--levels", type=int, default=13)
    parser.add_argument("--slots", type=int)
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="keep the bundles there")
    parser.add_argument("--unchecked", action="store_true", help="time random words, with no keys")
    options = parser.parse_args(argv)
    options.target = compiler.resolve_target(options.target)
    context = rs.CKKS.bootstrappable(n=options.n, levels=options.levels, slots=options.slots)
    client = context.client(insecure=True)
    rows = [measure(case, client, options) for case in runner.select(CASES, options.names)]
    return runner.report(rows, COLUMNS, options)


if __name__ == "__main__":
    raise SystemExit(main())
