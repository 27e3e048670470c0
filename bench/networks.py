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
    *("case", "median_ms", "same_class", "max_error", "launches", "compile_s", "bundle_mb"),
    *("keys_s", "first_call_s", "device_gb"),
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


def measured(program: rs.Program, options: argparse.Namespace) -> runner.Row:
    """A time is of one call, from the ciphertext on the host to the result on the host."""
    client, (kind,) = program.context.client(), program.inputs
    keys, keys_seconds = timed(lambda: program.load_keys(client.evaluation_keys(program)))
    reference = ReferenceEvaluator(str(options.model))
    dtype = tensor_dtype_to_np_dtype(reference.input_types[0].tensor_type.elem_type)
    inputs = np.load(options.inputs).reshape(-1, *kind.shape or ())[: options.count]

    def call(x: rs.Ciphertext) -> rs.Ciphertext:
        y: rs.Ciphertext = program(x, keys=keys, threads=options.threads)
        np.asarray(y.residues)
        return y

    times, pairs = [], []
    for values in progress.counted(inputs, "inputs"):
        y, seconds = timed(functools.partial(call, client.encrypt(values, kind)))
        times.append(seconds)
        expected: Any = reference.run(None, {reference.input_names[0]: values.astype(dtype)})
        pairs.append((client.decrypt(y), expected[0]))
    found, clear = np.array(pairs).swapaxes(0, 1)
    same = found.argmax(-1) == clear.argmax(-1)
    return {
        "median_ms": 1000 * statistics.median(times[1:] or times),
        "same_class": f"{same.sum()} of {same.size}",
        "max_error": f"{np.abs(found - clear).max():.1e}",
        "keys_s": keys_seconds,
        "first_call_s": times[0],
    }


def main(argv: Sequence[str] | None = None) -> int:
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
    options = parser.parse_args(argv)
    try:
        program, seconds = compiled(options)
        description = program.description
        row: runner.Row = {
            "case": options.model.stem,
            "target": description["target"],
            "launches": description["kernels"],
            "compile_s": seconds,
            "bundle_mb": len(bundle_of(program).data) / 1e6,
            "device_gb": description["peak_bytes"] / 1e9,
            "error": None,
        }
        return runner.report(
            [row | (measured(program, options) if options.count else {})], COLUMNS, options
        )
    except rs.Error as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    raise SystemExit(main())
