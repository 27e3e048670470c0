"""Measures `Kernel.map` on requests in host memory, against the bus and the kernels."""

import argparse
import ctypes
import itertools
import json
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

import numpy as np

import ringsmith as rs
from bench import runner
from ringsmith._api import measurement
from ringsmith._driver import cached_build
from ringsmith._runtime import gpu_context, request_queue
from ringsmith._runtime.bare_kernel import bundle_of, executor_of
from ringsmith._runtime.binding import Array
from ringsmith._serving import mapping
from ringsmith._serving.kernel import operation_of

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
# Where the requests lie, and whether `map` may go on reading one when it asks for the next.
MEMORIES = {"ordinary": False, "borrowed": True, "pinned": True}
STREAMS = (1, 2, 4)
_ROUNDS = 9  # A shared host's speed drifts, so the limit and the streams take turns.
_WARM_UP = 8  # requests, by which all buffers exist and no result is left from an earlier turn
# Requests take turns with this much input, so that none is found in the processor's caches.
_DISTINCT_BYTES = 1 << 28
_MOST_DISTINCT = 128
_COPIES = 10


@contextmanager
def _bare_copies(kernel: rs.Kernel, up: int, down: int) -> Iterator[Callable[[], float]]:
    """Gives a way to time one request's copies from and to pinned memory, both at once."""
    module = executor_of(kernel).module()
    gpu = gpu_context.get(0)
    streams = [gpu.stream(0), gpu.stream(1)]
    hosts = [request_queue.Pinned(module, size) for size in (up, down)]
    devices = [gpu.allocate(size, on) for size, on in zip((up, down), streams, strict=True)]
    source, sink = (host.pointer.value or 0 for host in hosts)
    ctypes.memset(source, 1, up)

    def timed() -> float:
        start = time.perf_counter()
        for _ in range(_COPIES):
            gpu.copy(devices[0].address, source, up, streams[0])
            gpu.copy(sink, devices[1].address, down, streams[1])
        for stream in streams:
            gpu.finish(stream)
        return (time.perf_counter() - start) / _COPIES * 1e6

    yield lambda: min(timed() for _ in range(3))


def _request_us(
    results: Iterator[tuple[int, Array]], expected: Sequence[Array], seconds: float
) -> float:
    """The mean time between numbered results in the steady state.

    A stream's first results are compared, and the last of each turn.
    """

    def compare(number: int, result: Array) -> None:
        if not np.array_equal(result, expected[number % len(expected)]):
            raise rs.KernelError(f"result {number} differs from that of a single call")

    for number, result in results:
        if number >= _WARM_UP:
            break
        compare(number, result)
    for _ in range(_WARM_UP):
        next(results)
    start = time.perf_counter()
    for count, (number, result) in enumerate(results, 1):
        if (elapsed := time.perf_counter() - start) >= seconds:
            compare(number, result)
            return elapsed / count * 1e6
    raise rs.KernelError("the stream ended")


def _kernel(case: runner.Case, options: argparse.Namespace) -> rs.Kernel:
    if options.bundles:
        return rs.load(options.bundles / f"{case.name}.rsk")
    return rs.Kernel(
        cached_build.build(*runner.program(case.arguments, options.target), cache=True)
    )


def _measure(case: runner.Case, options: argparse.Namespace) -> runner.Row:
    kernel = _kernel(case, options)
    inputs = measurement.random_inputs(kernel)
    operation = operation_of(kernel)
    own = operation.inputs.count("ciphertext") if operation else len(inputs)
    shared, up = inputs[own:], sum(array.nbytes for array in inputs[:own])
    requests = [
        tuple(np.roll(array, shift, axis=-1) for array in inputs[:own])
        for shift in range(min(_DISTINCT_BYTES // up + 1, _MOST_DISTINCT))
    ]
    keys = [kernel.upload(key) for key in shared]
    expected = [kernel(*request, *keys) for request in requests]
    down = expected[0].nbytes
    kernel_us = measurement.measure(kernel, inputs).median_us
    calls = enumerate(kernel(*request, *keys) for request in itertools.cycle(requests))
    row: runner.Row = {"up_mb": up / 1e6, "down_mb": down / 1e6, "kernel_us": kernel_us}
    row["calls_us"] = _request_us(calls, expected, options.seconds)
    pinned = [tuple(_pinned(kernel, array) for array in request) for request in requests]
    maps = {
        (memory, streams): enumerate(
            kernel.map(
                itertools.cycle(pinned if memory == "pinned" else requests),
                *shared,
                streams=streams,
                threads=options.threads,
                borrow=borrow,
                progress=False,
            )
        )
        for memory, borrow in MEMORIES.items()
        for streams in STREAMS
    }
    samples: dict[str, list[float]] = defaultdict(list)
    on_gpu = bundle_of(kernel).needs_gpu
    with _bare_copies(kernel, up, down) if on_gpu else nullcontext(lambda: 0.0) as copies:
        for _, ((memory, streams), results) in itertools.product(range(_ROUNDS), maps.items()):
            copy_us, request_us = copies(), _request_us(results, expected, options.seconds)
            samples["copy_us"].append(copy_us)
            samples[f"{memory}_{streams}_us"].append(request_us)
            if streams == mapping.DEFAULT_STREAMS:
                samples[f"{memory}_percent"].append(100 * max(copy_us, kernel_us) / request_us)
    row |= {name: statistics.median(values) for name, values in samples.items()}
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
    parser.add_argument("--seconds", type=float, default=0.05, help="of each turn")
    parser.add_argument("--threads", type=int, help="that copy a request")
    parser.add_argument("--bundles", type=Path, metavar="DIR", help="has CASE.rsk, compiled before")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args(argv)
    rows = [_row(case, options) for case in runner.select(cases, options.names)]
    sizes, limits = ("up_mb", "down_mb"), ("copy_us", "kernel_us")
    figures = [*(f"{streams}_us" for streams in STREAMS), "percent"]
    measured = ("calls_us", *(f"{memory}_{figure}" for memory in MEMORIES for figure in figures))
    return runner.report(rows, ("case", *sizes, *limits, *measured), options)


if __name__ == "__main__":
    sys.exit(main())
