"""Times the compiler on CKKS programs of many operations over ten levels."""

import argparse
import functools
import os
import resource
import tempfile
import time
from collections.abc import Sequence
from typing import Any
from unittest import mock

import ringsmith as rs
from bench import runner

LEVELS = 10
_OPERATIONS_IN_A_STEP = 5
COLUMNS = ("operations", "seconds", "compiler_mib", "again_seconds", "launches", "kernels")


def chain(operations: int, x: rs.Encrypted, y: rs.Encrypted) -> list[rs.Encrypted]:
    """No two operations are equal and none is unused. Two in five switch keys."""
    values = [x, y, x, y]
    for _ in range(LEVELS):
        a = values[0]
        sums: list[Any] = [0] * 4
        for step in range(operations // LEVELS // _OPERATIONS_IN_A_STEP):
            a = a - values[(step + 1) % 4]
            sums[step % 4] += (a * values[step % 4] + 0.25).rotate(1 << step % 3)
        values = sums
    return values


def measure(operations: int, n: int, target: str) -> runner.Row:
    context = rs.CKKS(n, bits=[60] + [40] * LEVELS, special_bits=[60], scale=2**40)
    function, seconds = functools.partial(chain, operations), []
    with tempfile.TemporaryDirectory() as empty, mock.patch.dict(os.environ, XDG_CACHE_HOME=empty):
        for _ in range(2):
            start = time.perf_counter()
            program = rs.compile(function, [context.ciphertext()] * 2, target=target)
            seconds.append(time.perf_counter() - start)
    launches = program.description["launches"]
    return {
        "operations": operations,
        "seconds": seconds[0],
        "again_seconds": seconds[1],
        # The most of any child so far, which is why the sizes ascend.
        "compiler_mib": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10,
        "launches": len(launches),
        "kernels": len({launch["kernel"] for launch in launches}),
        "error": None,
    }


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[250, 1000], metavar="OPERATIONS")
    parser.add_argument("--n", type=int, default=32768)
    parser.add_argument("--target", default="auto")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args(argv)
    if min(options.sizes) < (least := 4 * LEVELS * _OPERATIONS_IN_A_STEP):
        parser.error(f"a program has at least {least} operations")
    rows = [measure(size, options.n, options.target) for size in sorted(options.sizes)]
    return runner.report(rows, COLUMNS, options)


if __name__ == "__main__":
    raise SystemExit(main())
