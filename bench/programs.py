"""Times the example programs compiled whole, one operation at a time, and in SEAL."""

import argparse
import runpy
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import ringsmith as rs
from bench import replay, runner
from ringsmith import _compiler
from ringsmith._he import tracing
from slot_model import Slots

EXAMPLES = Path(__file__).parents[1] / "examples"
# Each file defines a `function` of ciphertexts, its `context`, and values for its `inputs`.
CASES = [
    runner.Case("regression", str(EXAMPLES / "10_logistic_regression.py")),
    runner.Case("network", str(EXAMPLES / "11_network.py")),
    runner.Case("lookup", str(EXAMPLES / "12_private_lookup.py")),
]
COLUMNS = (
    *("case", "launches", "whole_us", "operations", "one_by_one_us", "gain", "seal_us"),
    *("whole_error", "one_by_one_error", "seal_error"),
)


def measure(case: runner.Case, target: str, threads: int) -> runner.Row:
    example = runpy.run_path(case.arguments)
    function, context, inputs = example["function"], example["context"], example["inputs"]
    types = [context.ciphertext()] * len(inputs)
    expected = function(*(Slots(context, values) for values in inputs)).values

    program, client = rs.compile(function, types, target=target), context.client(insecure=True)
    result = program(*map(client.encrypt, inputs), keys=client.evaluation_keys(program))
    flat = replay.flattened(tracing.trace(function, case.name, types))
    ways = {
        "whole": (replay.time_us(program, threads), client.decrypt(result)),
        "one_by_one": replay.in_kernels(flat, client, inputs, _compiler.Options(target), threads),
        "seal": replay.Seal(flat).run(inputs),
    }
    row: runner.Row = {"case": case.name, "target": target, "error": None}
    for way, (microseconds, slots) in ways.items():
        error = float(np.abs(slots - expected).max())
        row |= {f"{way}_us": round(microseconds), f"{way}_error": f"{error:.1g}"}
        if error > 1e-3 * (not context.plain_modulus):
            row["error"] = f"the result of {way} is wrong by {error:g}"
    return row | {
        "launches": program.description["kernels"],
        "operations": len(replay.steps(flat)),
        "gain": ways["one_by_one"][0] / ways["whole"][0],
    }


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CASE", help="names or patterns; default: all")
    parser.add_argument("--target", default="auto")
    parser.add_argument("--threads", type=int, default=1, help="for a CPU target")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args(argv)
    target = _compiler.resolve_target(options.target)
    rows = [measure(case, target, options.threads) for case in runner.select(CASES, options.names)]
    return runner.report(rows, COLUMNS, options)


if __name__ == "__main__":
    raise SystemExit(main())
