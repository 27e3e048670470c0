"""`Kernel.map`: many requests, a bounded number at a time, with their results in order."""

import itertools
import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from ringsmith._base.errors import ParameterError
from ringsmith._runtime import binding, request_queue
from ringsmith._runtime.binding import Array
from ringsmith._runtime.executor import Executor
from ringsmith._serving.batches import FAILURES, Answer, Batch, with_number

DEFAULT_STREAMS = 4
_MOST_STREAMS = 64
_MOST_COPYING_THREADS = 16  # Copies wait for memory, so more threads would gain nothing.
# The results that a caller may still hold while the next ones arrive in pinned memory.
_HELD_RESULTS = 2


@dataclass(frozen=True)
class MapOptions:
    gpus: Sequence[int]
    streams: int
    threads: int
    borrow: bool

    @staticmethod
    def of(
        gpus: object, streams: object, threads: object, *, borrow: bool, needs_gpu: bool
    ) -> "MapOptions":
        if not isinstance(streams, int | np.integer) or not 1 <= streams <= _MOST_STREAMS:
            raise ParameterError(f"streams must be from 1 to {_MOST_STREAMS}, not {streams!r}")
        if threads is None:
            threads = min(len(os.sched_getaffinity(0)), _MOST_COPYING_THREADS) if needs_gpu else 1
        return MapOptions(
            binding.check_gpus(gpus), int(streams), binding.check_threads(threads), bool(borrow)
        )


def can_borrow(requests: object, depth: int = 2) -> bool:
    """Whether the requests are arrays that stay valid, and are read without the caller's code."""
    if type(requests) is np.ndarray:
        return requests.dtype != object and request_queue.lasts_while_held(requests)
    if type(requests) is list or type(requests) is tuple:
        return depth > 0 and all(can_borrow(each, depth - 1) for each in requests)
    return False


def run(executor: Executor, batch: Batch, options: MapOptions) -> Iterator[list[Array | bytes]]:
    """A failure comes at its request's turn, after the results of all that came before it."""
    requests = iter(batch)
    if (first := next(requests, None)) is None:
        return
    modules = [executor.module(gpu) for gpu in options.gpus]
    queue = request_queue.Queue(
        modules, batch.shared, options.streams, options.threads, borrow=options.borrow
    )
    limit = queue.capacity + _HELD_RESULTS if executor.bundle.needs_gpu else 0
    pools = [
        request_queue.PinnedArrays(modules[0], each, limit) for each in executor.bundle.outputs
    ]
    flight = _Flight(queue, pools)
    with closing(queue):
        source = enumerate(itertools.chain([first], requests))
        while True:
            try:
                number, (inputs, answer) = next(source)
                flight.submit(number, inputs, answer)
            except Exception as error:
                while flight.waiting:
                    yield flight.collect()
                if isinstance(error, StopIteration):
                    return
                raise
            if len(flight.waiting) == queue.capacity:
                yield flight.collect()


class _Flight:
    """The requests in a queue, each with the function that turns its outputs into results."""

    def __init__(
        self, queue: request_queue.Queue, pools: Sequence[request_queue.PinnedArrays]
    ) -> None:
        self._queue, self._pools = queue, pools
        self.waiting: deque[tuple[int, Answer, list[Array]]] = deque()

    def submit(self, number: int, inputs: list[Array], answer: Answer) -> None:
        try:
            outputs = [pool.new() for pool in self._pools]
            self._queue.submit(inputs + outputs)
        except FAILURES as error:
            raise with_number(number, error) from None
        self.waiting.append((number, answer, outputs))

    def collect(self) -> list[Array | bytes]:
        number, answer, outputs = self.waiting.popleft()
        try:
            self._queue.collect()
            return answer(outputs)
        except FAILURES as error:
            raise with_number(number, error) from None
