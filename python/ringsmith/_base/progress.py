"""Reports on standard error every few seconds, so that short work says nothing."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TypeVar

_Item = TypeVar("_Item")

_QUIET_SECONDS = 5
_STAGE_SECONDS = 20


def counted(
    items: Iterable[_Item],
    noun: str,
    every: object = None,
    clock: Callable[[], float] = time.monotonic,
) -> Iterator[_Item]:
    """The total is the length of `every`, or else of the items, if that has one."""
    every = items if every is None else every
    total = f" of {len(every)}" if isinstance(every, Sized) else ""
    start = last = clock()
    for count, item in enumerate(items, 1):
        if (now := clock()) >= last + _QUIET_SECONDS:
            last, seconds = now, now - start
            _say(seconds, f"{count}{total} {noun}, {count / seconds:.1f} a second")
        yield item


@contextmanager
def stage(doing: str) -> Iterator[None]:
    """For work whose steps cannot be counted."""
    start, done = time.monotonic(), threading.Event()

    def report() -> None:
        while not done.wait(_STAGE_SECONDS):
            _say(time.monotonic() - start, doing)

    thread = threading.Thread(target=report, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _say(seconds: float, text: str) -> None:
    print(f"[{seconds:.0f} s] {text}", file=sys.stderr, flush=True)
