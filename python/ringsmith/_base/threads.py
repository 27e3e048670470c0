"""Shares work that releases the interpreter's lock, as kernels, NumPy and zlib do, among cores."""

import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MOST_THREADS = 8  # More would only wait for the lock.


def mapped(function: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """As `map`, but a few items ahead. The first is done alone, so that it fills any caches."""
    count, rest = min(len(os.sched_getaffinity(0)), _MOST_THREADS), iter(items)
    yield from map(function, itertools.islice(rest, 1))
    pending: deque[Future[_Result]] = deque()
    with ThreadPoolExecutor(count) as pool:
        for item in rest:
            pending.append(pool.submit(function, item))
            if len(pending) > count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
