"""Runs a program so that it leaves no process and no file behind, however this process ends."""

import fcntl
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress

_POLL_SECONDS = 0.02
_FIRST_FREE_DESCRIPTOR = 3

_held_ends: set[int] = set()  # of lifelines
_no_fork = threading.RLock()


def run(
    command: Sequence[str | bytes],
    given: bytes,
    abandon: Callable[[], bool] | None = None,
    descriptors: Collection[int] = (),
) -> subprocess.CompletedProcess[bytes]:
    """Run to the end, or kill the program and its children as soon as `abandon` is true.

    It inherits `descriptors`, and has a session of its own, where Ctrl-C does not reach it.
    """
    pipe, timeout = subprocess.PIPE, _POLL_SECONDS if abandon else None
    with (
        memory_file(given) as source,
        subprocess.Popen(
            command,
            stdin=source,
            stdout=pipe,
            stderr=pipe,
            pass_fds=descriptors,
            start_new_session=True,
        ) as process,
    ):
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    output, log = process.communicate(timeout=timeout)
                    return subprocess.CompletedProcess(command, process.returncode, output, log)
                if abandon and abandon():
                    _kill(process)
        finally:
            _kill(process)


@contextmanager
def memory_file(data: bytes) -> Iterator[int]:
    """The descriptor of a file with no name, which a child opens as `/proc/self/fd/N`."""
    with os.fdopen(_inheritable_number(os.memfd_create("ringsmith")), "wb") as file:
        file.write(data)
        file.seek(0)
        yield file.fileno()


@contextmanager
def lifeline() -> Iterator[int]:
    """A descriptor that reaches its end of file once this process has gone, even by SIGKILL."""
    with _no_fork:
        theirs, ours = map(_inheritable_number, os.pipe())
        _held_ends.add(ours)
    try:
        yield theirs
    finally:
        os.close(theirs)
        with _no_fork:
            if ours in _held_ends:
                _held_ends.remove(ours)
                os.close(ours)


def _inheritable_number(descriptor: int) -> int:
    """A daemon may have closed its standard streams, but a child's take their numbers."""
    try:
        return fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, _FIRST_FREE_DESCRIPTOR)
    finally:
        os.close(descriptor)


def _drop_lifelines() -> None:
    """In a forked child, whose copies would keep its parent's programs alive."""
    while _held_ends:
        os.close(_held_ends.pop())
    _no_fork.release()


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


os.register_at_fork(
    before=_no_fork.acquire, after_in_parent=_no_fork.release, after_in_child=_drop_lifelines
)
