"""`Kernel.map`: many requests, a bounded number at a time, with their results in order."""

import itertools
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import closing
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ringsmith import _queue, _runtime
from ringsmith._batch import Answer, Batch, Numbered
from ringsmith._errors import ParameterError
from ringsmith._executor import Executor
from ringsmith._runtime import Array

T = TypeVar("T")

DEFAULT_STREAMS = 4
_MOST_STREAMS = 64
_MOST_COPYING_THREADS = 16  # They wait for memory, so more would gain nothing.
# The results that a caller may still hold while the next ones arrive in pinned memory.
_HELD_RESULTS = 2
_QUIET_SECONDS = 5


@dataclass(frozen=True)
class Options:
    gpus: Sequence[int]
    streams: int
    threads: int
    borrow: bool

    @staticmethod
    def of(
        gpus: object, streams: object, threads: object, *, borrow: bool, needs_gpu: bool
    ) -> "Options":
        if not isinstance(streams, int | np.integer) or not 1 <= streams <= _MOST_STREAMS:
            raise ParameterError(f"streams must be from 1 to {_MOST_STREAMS}, not {streams!r}")
        if threads is None:
            threads = min(len(os.sched_getaffinity(0)), _MOST_COPYING_THREADS) if needs_gpu else 1
        return Options(
            _runtime.check_gpus(gpus), int(streams), _runtime.check_threads(threads), bool(borrow)
        )


def run(executor: Executor, batch: Batch, options: Options) -> Iterator[list[Array | bytes]]:
    """A failure comes at its request's turn, after the results of all that came before it."""
    requests = iter(batch)
    if (first := next(requests, None)) is None:
        return
    modules = [executor.module(gpu) for gpu in options.gpus]
    waiting: deque[tuple[int, Answer, list[Array]]] = deque()

    def collect() -> list[Array | bytes]:
        number, answer, operands = waiting.popleft()
        with Numbered(number):
            queue.collect()
            return answer(operands[batch.own_count :])

    queue = _queue.Queue(
        modules, batch.shared, options.streams, options.threads, borrow=options.borrow
    )
    with closing(queue):
        limit = queue.capacity + _HELD_RESULTS if executor.bundle.needs_gpu else 0
        pools = [_queue.PinnedArrays(modules[0], each, limit) for each in executor.bundle.outputs]
        source = enumerate(itertools.chain([first], requests))
        while True:
            try:
                number, (inputs, answer) = next(source)
                with Numbered(number):
                    operands = inputs + [pool.new() for pool in pools]
                    queue.submit(operands)
            except Exception as error:
                while waiting:
                    yield collect()
                if isinstance(error, StopIteration):
                    return
                raise
            waiting.append((number, answer, operands))
            if len(waiting) == queue.capacity:
                yield collect()


def with_progress(
    results: Iterable[T], requests: object, clock: Callable[[], float] = time.monotonic
) -> Iterator[T]:
    """Report on standard error every few seconds, so that a short run says nothing."""
    total = f" of {len(requests)}" if isinstance(requests, Sized) else ""
    start = last = clock()
    for count, result in enumerate(results, 1):
        if (now := clock()) >= last + _QUIET_SECONDS:
            last, seconds = now, now - start
            rate = f"{count / seconds:.1f} a second"
            print(f"[{seconds:.0f} s] {count}{total} requests, {rate}", file=sys.stderr, flush=True)
        yield result
