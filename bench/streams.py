"""Measures `Kernel.map` on requests in host memory, against the bus and the kernels."""

import argparse
import ctypes
import itertools
import json
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import ringsmith as rs
from bench import runner
from ringsmith import _build, _cuda, _queue, _timing
from ringsmith._runtime import Array

CASES = [
    runner.Case(
        "multiply_relinearize",
        "ckks.multiply_relinearize --n 65536 --bits 50x24 --special-bits 50x6",
    ),
    runner.Case(
        "medium",
        "bfv.multiply_relinearize --n 32768 --bits 55x15 --special-bits 56 --plain-modulus 65537",
    ),
    runner.Case("small", "bfv.multiply --n 16384 --bits 50x8 --plain-modulus 65537"),
]
MEMORIES = ("ordinary", "pinned")  # where the requests lie
STREAMS = (1, 2, 4)
_WARM_UP = 8  # requests, by which all buffers exist
# Requests take turns with this much input, so that none is found in the processor's caches.
_DISTINCT_BYTES = 1 << 28
_MOST_DISTINCT = 128
_COPIES = 10


def _copy_us(kernel: rs.Kernel, up: int, down: int) -> dict[str, float]:
    """The time of one request's copies from and to pinned memory: each way, and both at once."""
    module = kernel._module()
    with _cuda.gpu(0) as gpu:
        ways = {}
        for number, (name, size) in enumerate([("up", up), ("down", down)]):
            stream = gpu.stream(number)
            pinned, memory = _queue.Pinned(module, size), gpu.allocate(size, stream)
            ctypes.memset(pinned.pointer, 1, size)
            ways[name] = (pinned, memory, stream)

        def timed(*names: str) -> float:
            start = time.perf_counter()
            for _, name in itertools.product(range(_COPIES), names):
                pinned, memory, stream = ways[name]
                ends = [memory.address, pinned.pointer.value or 0]
                to, source = ends if name == "up" else ends[::-1]
                gpu.copy(to, source, memory.size, stream)
            for name in names:
                gpu.finish(ways[name][2])
            return (time.perf_counter() - start) / _COPIES * 1e6

        trials = {"up_us": ["up"], "down_us": ["down"], "copy_us": ["up", "down"]}
        return {key: min(timed(*names) for _ in range(3)) for key, names in trials.items()}


def _request_us(results: Iterator[Array], expected: Sequence[Array], seconds: float) -> float:
    """The mean time between results in the steady state. The first and the last are compared."""

    def compare(number: int, result: Array) -> None:
        if not np.array_equal(result, expected[number % len(expected)]):
            raise rs.KernelError(f"result {number} differs from that of a single call")

    for number in range(_WARM_UP):
        compare(number, next(results))
    for _ in range(_WARM_UP):  # those that were finished during the comparisons
        next(results)
    start = time.perf_counter()
    for count, result in enumerate(results, 1):
        if (elapsed := time.perf_counter() - start) >= seconds:
            compare(2 * _WARM_UP + count - 1, result)
            break
    return elapsed / count * 1e6


def _kernel(case: runner.Case, options: argparse.Namespace) -> rs.Kernel:
    if options.bundles:
        return rs.load(options.bundles / f"{case.name}.rsk")
    return rs.Kernel(_build.build(*runner.program(case.arguments, options.target), cache=True))


def _measure(case: runner.Case, options: argparse.Namespace) -> runner.Row:
    kernel = _kernel(case, options)
    inputs = _timing.random_inputs(kernel)
    own = kernel._operation.inputs.count("ciphertext") if kernel._operation else len(inputs)
    shared, up = inputs[own:], sum(array.nbytes for array in inputs[:own])
    requests = [
        tuple(np.roll(array, shift, axis=-1) for array in inputs[:own])
        for shift in range(min(_DISTINCT_BYTES // up + 1, _MOST_DISTINCT))
    ]
    keys = [kernel.upload(key) for key in shared]
    expected = [kernel(*request, *keys) for request in requests]
    times = {"kernel_us": _timing.measure(kernel, inputs).median_us}
    if kernel._bundle.needs_gpu:
        times |= _copy_us(kernel, up, expected[0].nbytes)
    bound = max(times.values())
    calls = (kernel(*request, *keys) for request in itertools.cycle(requests))
    row: runner.Row = {"up_mb": up / 1e6, "down_mb": expected[0].nbytes / 1e6, **times}
    row["calls_us"] = _request_us(calls, expected, options.seconds)
    pinned = [tuple(_pinned(kernel, array) for array in request) for request in requests]
    for memory, given in zip(MEMORIES, (requests, pinned), strict=True):
        for streams in STREAMS:
            results = kernel.map(
                itertools.cycle(given),
                *shared,
                streams=streams,
                threads=options.threads,
                borrow=given is pinned,
                progress=False,
            )
            row[f"{memory}_{streams}_us"] = _request_us(results, expected, options.seconds)
        row[f"{memory}_percent"] = 100 * bound / min(row[f"{memory}_{s}_us"] for s in STREAMS)
        print(case.name, json.dumps(row), file=sys.stderr)
    return row


def _pinned(kernel: rs.Kernel, array: Array) -> Array:
    copy = kernel.pinned(array.shape)
    copy[...] = array
    return copy


def _row(case: runner.Case, options: argparse.Namespace) -> runner.Row:
    try:
        return {"case": case.name, **_measure(case, options), "error": None}
    except rs.Error as error:
        return {"case": case.name, "error": str(error)}


def main(argv: Sequence[str] | None = None, cases: Sequence[runner.Case] = CASES) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CASE", help="names or patterns; default: all")
    parser.add_argument("--target", default="auto")
    parser.add_argument("--seconds", type=float, default=0.5, help="of each measurement")
    parser.add_argument("--threads", type=int, help="that copy a request")
    parser.add_argument("--bundles", type=Path, metavar="DIR", help="has CASE.rsk, compiled before")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args(argv)
    rows = [_row(case, options) for case in runner.select(cases, options.names)]
    sizes, limits = ("up_mb", "down_mb"), ("up_us", "down_us", "copy_us", "kernel_us")
    figures = [*(f"{streams}_us" for streams in STREAMS), "percent"]
    measured = ("calls_us", *(f"{memory}_{figure}" for memory in MEMORIES for figure in figures))
    return runner.report(rows, ("case", *sizes, *limits, *measured), options)


if __name__ == "__main__":
    sys.exit(main())
