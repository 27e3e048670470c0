"""Runs an ONNX classifier on encrypted inputs, times it, and compares it with the clear model."""

import argparse
import functools
import statistics
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from onnx.helper import tensor_dtype_to_np_dtype
from onnx.reference import ReferenceEvaluator

import ringsmith as rs
from bench import runner
from bench.bootstrap import timed
from ringsmith._base import progress
from ringsmith._runtime.bare_kernel import bundle_of

COLUMNS = (
    *("case", "median_ms", "same_class", "max_error", "predicted", "launches", "compile_s"),
    *("bundle_mb", "keys_s", "first_call_s", "device_gb"),
)


def compiled(options: argparse.Namespace) -> tuple[Any, float | None]:
    if options.bundle and options.bundle.exists():
        return rs.load(options.bundle), None
    settings = {name: getattr(options, name) for name in ("target", "device", "schedule")}
    samples = options.samples or options.inputs
    program, seconds = timed(
        lambda: rs.compile(options.model, samples=samples, cache=False, **settings)
    )
    if options.bundle:
        program.save(options.bundle)
    return program, seconds


class Run:
    """All that needs no device is done at once."""

    def __init__(self, program: rs.Program, options: argparse.Namespace) -> None:
        self._program, self._threads, (kind,) = program, options.threads, program.inputs
        self._client = client = program.context.client()
        self._keys, self._keys_seconds = timed(
            lambda: program.load_keys(client.evaluation_keys(program))
        )
        inputs = np.load(options.inputs).reshape(-1, *kind.shape or ())[: options.count]
        self._requests = [client.encrypt(values, kind) for values in inputs]
        model: Any = ReferenceEvaluator(str(options.model))
        dtype = tensor_dtype_to_np_dtype(model.input_types[0].tensor_type.elem_type)
        each = progress.counted(inputs.astype(dtype), "inputs in the clear")
        self._clear = np.array([model.run(None, {model.input_names[0]: x})[0] for x in each])

    def measured(self) -> runner.Row:
        """A time is of one call, from the ciphertext on the host to the result on the host."""
        requests = progress.counted(self._requests, "inputs")
        calls = [timed(functools.partial(self._call, x)) for x in requests]
        found, times = np.array([self._client.decrypt(y) for y, _ in calls]), [t for _, t in calls]
        same = found.argmax(-1) == self._clear.argmax(-1)
        return {
            "median_ms": 1000 * statistics.median(times[1:] or times),
            "same_class": f"{same.sum()} of {same.size}",
            "max_error": f"{np.abs(found - self._clear).max():.1e}",
            "predicted": f"{self._program.results[0].error or 0:.1e}",
            "keys_s": self._keys_seconds,
            "first_call_s": times[0],
        }

    def _call(self, x: rs.Ciphertext) -> rs.Ciphertext:
        y: rs.Ciphertext = self._program(x, keys=self._keys, threads=self._threads)
        np.asarray(y.residues)
        return y


def described(program: rs.Program) -> runner.Row:
    description = program.description
    return {
        "target": description["target"],
        "launches": description["kernels"],
        "bundle_mb": len(bundle_of(program).data) / 1e6,
        "device_gb": description["peak_bytes"] / 1e9,
        "error": None,
    }


def parsed(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, metavar="MODEL", help="a .onnx file with one input")
    parser.add_argument("inputs", type=Path, metavar="INPUTS", help="a .npy file of stacked inputs")
    parser.add_argument("--samples", type=Path, help="the same, for intervals; default: INPUTS")
    parser.add_argument("--count", type=int, default=100, help="the most calls; 0 only compiles")
    parser.add_argument("--bundle", type=Path, help="is loaded if it exists, and else written")
    parser.add_argument("--target", default="auto")
    parser.add_argument("--device")
    parser.add_argument("--schedule", type=Path, metavar="FILE")
    parser.add_argument("--threads", type=int, default=1, help="for a CPU target")
    parser.add_argument("--json", action="store_true")
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> int:
    options = parsed(argv)
    try:
        program, seconds = compiled(options)
        row = {"case": options.model.stem, "compile_s": seconds, **described(program)}
        row |= Run(program, options).measured() if options.count else {}
        return runner.report([row], COLUMNS, options)
    except rs.Error as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    raise SystemExit(main())
