"""Runs a program that may have to be abandoned, along with the programs that it started."""

import contextlib
import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Sequence

_POLL_SECONDS = 0.02


def run(
    command: Sequence[str], given: bytes, abandon: Callable[[], bool] | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Run to the end, or kill the program as soon as `abandon` is true.

    With `abandon`, the program has a session of its own, where Ctrl-C does not reach it.
    """
    if abandon is None:
        return subprocess.run(command, input=given, capture_output=True, check=False)
    pipe = subprocess.PIPE
    # A killed program cannot remove its temporary files.
    with (
        tempfile.TemporaryDirectory(prefix="ringsmith-", ignore_cleanup_errors=True) as scratch,
        subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            env={**os.environ, "TMPDIR": scratch},
            start_new_session=True,
        ) as process,
    ):
        finished = threading.Event()
        threading.Thread(target=_watch, args=(process, finished, abandon), daemon=True).start()
        try:
            output, log = process.communicate(given)
        finally:
            finished.set()
            _kill(process)
    return subprocess.CompletedProcess(command, process.returncode, output, log)


def _watch(
    process: subprocess.Popen[bytes], finished: threading.Event, abandon: Callable[[], bool]
) -> None:
    while not finished.wait(_POLL_SECONDS):
        if abandon():
            _kill(process)


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
