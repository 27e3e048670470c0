"""Times a bootstrap of 2^15 random complex slots in Lattigo and in Ringsmith, on one CPU thread.

Both leave 13 levels of 40 bits at N = 2^16. A time is the process's processor time.
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import ringsmith as rs
from bench import runner
from bench.bootstrap import MAX_ERROR, bootstrap, data
from bench.libraries import PEERS

COLUMNS = ("case", "median_s", "max_error")


def _lattigo() -> dict[str, Any]:
    done = subprocess.run(
        [PEERS / "bin/go", "run", "bootstrap.go"],
        cwd=Path(__file__).parent / "lattigo",
        # By default Go's garbage would grow as large as the keys.
        env={**os.environ, "CGO_ENABLED": "0", "GOMAXPROCS": "1", "GOGC": "5"},
        stdout=subprocess.PIPE,
        check=True,
    )
    return dict(json.loads(done.stdout))


def _ringsmith(target: str, calls: int) -> dict[str, Any]:
    context = rs.CKKS.bootstrappable(n=65536, levels=13, scale=2**40)
    program = rs.compile(bootstrap, [context.ciphertext(levels=0)], target=target)
    client, values = context.client(), data(context.slots, is_real=False)["random"]
    keys, seconds, errors = client.evaluation_keys(program), [], []
    for _ in range(1 + calls):  # The first expands the constants.
        x, before = client.encrypt(values, program.inputs[0]), time.process_time()
        y = program(x, keys=keys)
        seconds.append(time.process_time() - before)
        errors.append(np.abs(client.decrypt(y) - values).max())
    return {"seconds": seconds[1:], "error": max(errors)}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="cpu")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args(argv)
    theirs = _lattigo()
    ours = _ringsmith(options.target, len(theirs["seconds"]))
    rows = [
        {
            "case": name,
            "median_s": statistics.median(found["seconds"]),
            "max_error": f"{found['error']:.1e}",
            "error": None if found["error"] <= MAX_ERROR else "the result is not precise enough",
        }
        for name, found in (("lattigo", theirs), ("ringsmith", ours))
    ]
    return runner.report(rows, COLUMNS, options)


if __name__ == "__main__":
    raise SystemExit(main())
