"""Times the mean and variance of a million encrypted values, and a product of two matrices."""

import argparse
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

import ringsmith as rs
from bench import runner
from ringsmith._api import measurement

COLUMNS = ("case", "median_ms", "max_error", "ciphertexts", "keys", "launches")
MAX_ERROR = 1e-3


class Work(NamedTuple):
    function: Callable[..., Sequence[Any]]
    n: int
    levels: int
    shapes: list[tuple[int, ...]]


WORK = {
    "mean-variance": Work(lambda x: (x.mean(), x.var()), 16384, 4, [(10**6,)]),
    "matrix-product": Work(lambda a, b: (a @ b,), 16384, 3, [(64, 64), (64, 64)]),
}


class Run:
    """All that needs no device is done at once."""

    def __init__(self, name: str, options: argparse.Namespace) -> None:
        function, n, levels, shapes = WORK[name]
        context = rs.CKKS(n, bits=[60] + [45] * levels, special_bits=[60, 60])
        types = [context.tensor(shape, interval=(-1, 1)) for shape in shapes]
        settings = {key: getattr(options, key) for key in ("target", "device", "schedule")}
        self._name, self._options, self._client = name, options, context.client()
        self._program = rs.compile(function, types, cache=False, **settings)
        self._keys = self._client.evaluation_keys(self._program)
        random = np.random.default_rng(0)
        values = [random.uniform(-1, 1, shape) for shape in shapes]
        self._arguments = list(map(self._client.encrypt, values, types))
        self._expected = function(*values)

    def measured(self) -> runner.Row:
        """It is checked on encrypted values, and then timed on random words."""
        program, options = self._program, self._options
        pairs = zip(program(*self._arguments, keys=self._keys), self._expected, strict=True)
        error = max(np.abs(self._client.decrypt(y) - expected).max() for y, expected in pairs)
        inputs = measurement.random_inputs(program)
        timing = measurement.measure(
            program, inputs, threads=options.threads, replay=options.replay
        )
        return {
            "case": self._name,
            "median_ms": timing.median_us / 1000,
            "max_error": f"{error:.1e}",
            "ciphertexts": sum(len(x) for x in inputs[: len(self._arguments)]),
            "keys": len(program.signature.keys),
            "launches": program.description["kernels"],
            "error": None if error <= MAX_ERROR else f"the error is {error:.1e}",
        }


def main(argv: Sequence[str] | None = None) -> int:
    options = runner.parser(__doc__).parse_args(argv)
    cases = runner.select([runner.Case(name, "") for name in WORK], options.names)
    return runner.report([Run(case.name, options).measured() for case in cases], COLUMNS, options)


if __name__ == "__main__":
    raise SystemExit(main())
