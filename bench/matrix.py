"""Times a dense 32 x 32 matrix on each block of a ciphertext's slots, with 22 + 6 limbs."""

from collections.abc import Sequence

import numpy as np

import ringsmith as rs
from bench import runner
from ringsmith._api import measurement

COLUMNS = ("case", "median_ms", "max_error", "keys", "launches")
MAX_ERROR = 1e-6
N = 65536
BLOCK = 32


def main(argv: Sequence[str] | None = None) -> int:
    options = runner.parser(__doc__).parse_args(argv)
    (case,) = runner.select([runner.Case("matrix", "")], options.names)
    settings = {key: getattr(options, key) for key in ("target", "device", "schedule")}
    random = np.random.default_rng(0)
    matrix, values = random.uniform(-1, 1, (BLOCK, BLOCK)), random.uniform(-1, 1, N // 2)
    context = rs.CKKS(N, bits=[60] + [50] * 21, special_bits=[60] * 6)
    program = rs.compile(lambda x: matrix @ x, [context.ciphertext()], cache=False, **settings)

    # It is checked on encrypted values, and then timed on random words.
    client = context.client()
    result = program(client.encrypt(values), keys=client.evaluation_keys(program))
    error = np.abs(client.decrypt(result) - (values.reshape(-1, BLOCK) @ matrix.T).ravel()).max()
    inputs = measurement.random_inputs(program)
    timing = measurement.measure(program, inputs, threads=options.threads, replay=options.replay)
    row = {
        "case": case.name,
        "median_ms": timing.median_us / 1000,
        "max_error": f"{error:.1e}",
        "keys": len(program.signature.keys),
        "launches": program.description["kernels"],
        "error": None if error <= MAX_ERROR else f"the error is {error:.1e}",
    }
    return runner.report([row], COLUMNS, options)


if __name__ == "__main__":
    raise SystemExit(main())
