"""What a scheme's recipe must give: SEAL's answer where it has one, otherwise the model's."""

import fcntl
import itertools
import multiprocessing
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import scheme_model
import seal_evaluator
from seal_oracle import Words
from setting import KEYED, Setting

# SEAL never gives memory back, and takes up to 20 GB for polynomials of so many residues or more.
_LARGE = 1 << 21
# So each such case runs in a child process, and one child may run for every 24 GiB of memory.
_MOST_CHILDREN = max(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // (24 << 30), 1)


def evaluate(operation: str, setting: Setting, inputs: Sequence[Words]) -> Words:
    """The inputs may have a batch."""
    if inputs[0].ndim == 4:
        count = len(inputs) - (operation in KEYED)
        items = zip(*inputs[:count], strict=True)
        return np.stack([evaluate(operation, setting, [*item, *inputs[count:]]) for item in items])
    if seal_evaluator.takes(setting):
        is_large = setting.n * len(setting.moduli) >= _LARGE
        result = (_in_a_child if is_large else seal_evaluator.evaluate)(operation, setting, inputs)
        if result is not None:
            return result
    return scheme_model.evaluate(operation, setting, inputs)


@contextmanager
def _room_for_a_child() -> Iterator[None]:
    """Waits until fewer children run, in all of this user's test processes, than memory holds."""
    for slot in itertools.cycle(range(_MOST_CHILDREN)):
        with Path(tempfile.gettempdir(), f"ringsmith-seal-{os.getuid()}-{slot}").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.05)
            else:
                yield
                return


@_room_for_a_child()
def _in_a_child(operation: str, setting: Setting, inputs: Sequence[Words]) -> Words | None:
    fork = multiprocessing.get_context("fork")
    reader, writer = fork.Pipe(duplex=False)
    child = fork.Process(
        target=lambda: writer.send(seal_evaluator.evaluate(operation, setting, inputs))
    )
    child.start()
    writer.close()
    result: Words | None = reader.recv()
    child.join()
    return result
