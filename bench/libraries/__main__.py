"""Times the same CKKS programs in OpenFHE, Lattigo and Ringsmith, on one CPU thread in one run.

Ringsmith takes each library's own parameters, keys and ciphertexts, and that library decrypts.
The times are CPU times, but for that of a GPU's kernels.
"""

# ruff: noqa: ANN401

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import ringsmith as rs
from bench import replay, runner
from bench.libraries import Peer
from other_libraries import Files, read
from ringsmith._driver import compiler

COLUMNS = ("case", "theirs_us", "ringsmith_us", "gain", "with_files_us", "difference")
_STEPS = [1, 2, 4, 8]
_ROUNDS = 9


def _settings(log_n: int, depth: int) -> dict[str, dict[str, Any]]:
    """One prime of 60 bits, `depth` of 50, and 3 digits. FIXEDMANUAL rescales only when told."""
    openfhe = {"scheme": "ckks", "RingDim": 1 << log_n, "SecurityLevel": "HEStd_NotSet"}
    openfhe |= {"ScalingTechnique": "FIXEDMANUAL", "ScalingModSize": 50, "FirstModSize": 60}
    widths = {"LogQ": [60] + [50] * depth, "LogP": [60] * -(-(depth + 1) // 3)}
    return {
        "openfhe": openfhe | {"MultiplicativeDepth": depth, "NumLargeDigits": 3},
        "lattigo": {"LogN": log_n, "LogDefaultScale": 50, **widths},
    }


def _multiply(x: Any, y: Any) -> Any:
    return (x * y).relinearize().rescale()


def _score(x: Any, y: Any) -> Any:
    """The fourth power of inner products of 16 slots."""
    total = _multiply(x, y)
    for steps in _STEPS:
        total += total.rotate(steps)
    square = _multiply(total, total)
    return _multiply(square, square)


_PROGRAMS: dict[str, Callable[[Any, Any], Any]] = {
    "multiply": _multiply,
    "rotate": lambda x, y: x.rotate(1) + y,
    "score": _score,
}


def _cpu_us(call: Callable[..., Any], *arguments: Any, **keywords: Any) -> tuple[float, Any]:
    start = time.process_time()
    result = call(*arguments, **keywords)
    return 1e6 * (time.process_time() - start), result


def _rows(peer: Peer, target: str) -> Iterator[runner.Row]:
    saved = Files(peer.folder)
    context = saved.context()
    values = np.random.default_rng(0).uniform(0, 0.5, (2, context.slots))
    inputs = [peer.encrypt(v) for v in values]
    files = list(map(bytes, inputs))
    objects = [rs.Ciphertext(context.ciphertext(), read(x, context).residues) for x in files]
    for name, function in _PROGRAMS.items():
        print(f"Timing {name} beside {peer.library}", file=sys.stderr)
        program = rs.compile(function, [context.ciphertext()] * 2, target=target)
        keys, rounds = program.load_keys(saved.keys), []
        for _ in range(_ROUNDS):
            peer.keep(len(inputs))
            before = peer.seconds()
            expected = function(*inputs)
            theirs = 1e6 * (peer.seconds() - before)
            ours, _ = _cpu_us(program, *objects, keys=keys)
            with_files, answer = _cpu_us(program, *files, keys=keys)
            rounds.append((theirs, ours, with_files))
        # Another process on the same core adds even to CPU time, so each takes its best round.
        theirs, ours, with_files = map(min, zip(*rounds, strict=True))
        if target.startswith("sm_"):
            ours = replay.time_us(program, 1)
        difference = float(np.abs(peer.load(answer).decrypt() - expected.decrypt()).max())
        yield {
            "case": f"{peer.library}-{name}",
            "target": target,
            "theirs_us": round(theirs),
            "ringsmith_us": round(ours),
            "gain": theirs / ours,
            "with_files_us": round(with_files),
            "difference": f"{difference:.1g}",
            "error": f"the results differ by {difference:g}" if difference > 1e-4 else None,
        }


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="cpu")
    parser.add_argument("--log-n", type=int, default=15)
    parser.add_argument("--depth", type=int, default=11, help="at least 4 (default: 11)")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args(argv)
    rows: list[runner.Row] = []
    for library, settings in _settings(options.log_n, options.depth).items():
        with tempfile.TemporaryDirectory() as folder:
            peer = Peer(library, Path(folder), steps=_STEPS, **settings)
            rows += _rows(peer, compiler.resolve_target(options.target))
            peer.close()
    return runner.report(rows, COLUMNS, options)


if __name__ == "__main__":
    raise SystemExit(main())
