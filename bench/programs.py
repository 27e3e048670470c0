"""Times the example programs compiled whole, one operation at a time, and in SEAL."""

import argparse
import runpy
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

import ringsmith as rs
from bench import replay, runner
from ringsmith._api import tracing
from ringsmith._driver import compiler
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


class Subject:
    """An example, compiled in both ways."""

    def __init__(self, name: str, example: Mapping[str, Any], target: str) -> None:
        function, context = example["function"], example["context"]
        self.name, self.inputs = name, example["inputs"]
        self.expected = function(*(Slots(context, values) for values in self.inputs)).values
        types = [context.ciphertext()] * len(self.inputs)
        self.flat = replay.flattened(tracing.trace(function, name, types))
        with ThreadPoolExecutor(1) as pool:
            one_by_one = pool.submit(replay.OneByOne, self.flat, compiler.Options(target))
            self.whole: rs.Program = rs.compile(function, types, target=target)
        self.one_by_one = one_by_one.result()


def measure(subject: Subject, threads: int) -> runner.Row:
    program, inputs, context = subject.whole, subject.inputs, subject.whole.context
    client = context.client(insecure=True)
    result = program(*map(client.encrypt, inputs), keys=client.evaluation_keys(program))
    ways = {
        "whole": (replay.time_us(program, threads), client.decrypt(result)),
        "one_by_one": subject.one_by_one.run(client, inputs, threads),
        "seal": replay.Seal(subject.flat).run(inputs),
    }
    row: runner.Row = {"case": subject.name, "target": program.description["target"], "error": None}
    for way, (microseconds, slots) in ways.items():
        error = float(np.abs(slots - subject.expected).max())
        row |= {f"{way}_us": round(microseconds), f"{way}_error": f"{error:.1g}"}
        if error > 1e-3 * (not context.plain_modulus):
            row["error"] = f"the result of {way} is wrong by {error:g}"
    return row | {
        "launches": program.description["kernels"],
        "operations": len(replay.steps(subject.flat)),
        "gain": ways["one_by_one"][0] / ways["whole"][0],
    }


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CASE", help="names or patterns; default: all")
    parser.add_argument("--target", default="auto")
    parser.add_argument("--threads", type=int, default=1, help="for a CPU target")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args(argv)
    target = compiler.resolve_target(options.target)
    examples = {c.name: runpy.run_path(c.arguments) for c in runner.select(CASES, options.names)}
    print(f"Compiling {len(examples)} programs for {target}", file=sys.stderr)
    with ThreadPoolExecutor(runner.CORES) as pool:
        subjects = list(pool.map(lambda name: Subject(name, examples[name], target), examples))
    rows = []
    for subject in subjects:
        print(f"Timing and checking {subject.name}", file=sys.stderr)
        rows.append(measure(subject, options.threads))
    return runner.report(rows, COLUMNS, options)


if __name__ == "__main__":
    raise SystemExit(main())
