"""Measures where fusing starts to win, and what each technique of a schedule gains or loses."""

import argparse
import functools
import json
import statistics
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import ringsmith as rs
from bench import peers, runner
from ringsmith._driver import compiler
from ringsmith._driver.schedule_files import Schedule
from ringsmith._driver.tuning import confirm
from ringsmith._driver.tuning.rig import Rig
from ringsmith._runtime.bare_kernel import bundle_of

# Limbs by log N, as in table 6 of the CARM paper, which starts at 12.
_LIMBS = {11: 1, 12: 2, 13: 4, 14: 8, 15: 16, 16: 32, 17: 32}
_UNFUSED: Schedule = {"cuts": ["forward", "inverse"]}


@dataclass(frozen=True)
class Technique:
    name: str
    schedule: Schedule
    cases: Sequence[str]  # of cases.csv


_LARGE = ("ntt-16", "ntt-50-bit", "bgv-multiply")
_BATCHES = ("ntt-batch-12", "ntt-batch-u32")
_MIXES = ("bfv-multiply-14", "ckks-relin-16")
TECHNIQUES = (
    Technique("Unfused kernels", _UNFUSED, ("bgv-multiply", *_MIXES)),
    Technique("Short columns", {"passes": [6, 10]}, _LARGE),
    Technique("Three passes", {"passes": [5, 5, 6]}, _LARGE),
    Technique(
        "One cluster", {"passes": [16], "cluster": 8}, ("ntt-16", "ntt-50-bit", "ntt-batch-u32")
    ),
    Technique("Radix 2", {"register_bits": 1}, ("ntt-one", "ntt-16")),
    Technique("Radix 4", {"register_bits": 2}, ("ntt-16", "bgv-multiply")),
    Technique("Radix 16", {"register_bits": 4}, ("ntt-one", "ntt-16", "ntt-50-bit")),
    Technique("Radix 32", {"register_bits": 5}, ("ntt-16", "ntt-batch-u32")),
    Technique("Latency shape", {"register_bits": 2, "threads": 64}, ("ntt-one", "bfv-multiply-14")),
    Technique("Throughput shape", {"repeat": 8}, _BATCHES),
    Technique("Large blocks", {"threads": 512}, ("ntt-16", "ntt-batch-u32")),
    Technique("Few registers", {"register_cap": 48}, _LARGE),
    Technique("Exchange by shuffle", {"exchange": "shuffle"}, (*_LARGE[::2], "ntt-batch-u32")),
    Technique("Twiddles through shared memory", {"twiddle_path": "shared"}, _LARGE),
    Technique("Twiddles by shuffle", {"twiddle_path": "shuffle"}, _LARGE),
    Technique("Compact twiddles", {"twiddles": "compact"}, _LARGE),
    Technique("Karatsuba product", {"hadamard": "karatsuba"}, ("bgv-multiply", "bfv-multiply-14")),
    Technique("Integers, not f64", {"arithmetic": [{"word": "u64"}]}, ("ntt-50-bit", _MIXES[0])),
    Technique("Mixes on words", {"mix": "words"}, _MIXES),
    Technique("Fused mixes", {"fused_mix_terms": 8}, _MIXES),
)


def _compile(
    pool: ThreadPoolExecutor, arguments: str, schedules: Sequence[Schedule], target: str
) -> list[Future[bytes]]:
    """The default's bundle, and then one for each schedule."""
    source, options = runner.program(arguments, target)
    variants = [replace(options, schedule=schedule) for schedule in [{}, *schedules]]
    return [pool.submit(compiler.run, source, variant) for variant in variants]


def _compare(schedules: Sequence[Schedule], bundles: Sequence[Future[bytes]]) -> list[runner.Row]:
    """Check each schedule against the default, and time the two in turns."""
    default = rs.Kernel(bundles[0].result())
    rows = []
    with Rig(bundle_of(default)) as rig:
        us = rig.measure(rig.default)
        for schedule, bundle in zip(schedules, bundles[1:], strict=True):
            row: runner.Row = {"default_kernels": default.description["kernels"], "error": None}
            try:
                execution = rig.load(bundle.result())
                rig.check(execution, schedule)
            except rs.Error as error:
                rows.append(row | {"error": str(error)})
                continue
            timers = [functools.partial(rig.time, each, us) for each in (rig.default, execution)]
            default_us, own_us = map(statistics.median, confirm.interleave(timers, rounds=7))
            row |= {"kernels": rs.Kernel(bundle.result()).description["kernels"]}
            rows.append(row | {"default_us": default_us, "us": own_us})
    return rows


def _fusion_row(log_n: int, bundles: Sequence[Future[bytes]]) -> runner.Row:
    (row,) = _compare([_UNFUSED], bundles)
    return {
        "case": f"2^{log_n}",
        "limbs": _LIMBS[log_n],
        "fused_kernels": row["default_kernels"],
        "fused_us": row.get("default_us"),
        "unfused_kernels": row.get("kernels"),
        "unfused_us": row.get("us"),
        "speedup": None if row["error"] else row["us"] / row["default_us"],
        "error": row["error"],
    }


def _technique_rows(
    techniques: Sequence[Technique], bundles: Mapping[str, Sequence[Future[bytes]]]
) -> list[runner.Row]:
    rows = {}
    for case, compiled in bundles.items():
        print(f"Checking and timing {case}", file=sys.stderr)
        own = [technique for technique in techniques if case in technique.cases]
        for technique, row in zip(own, _compare([t.schedule for t in own], compiled), strict=True):
            rows[technique.name, case] = row | {
                "technique": technique.name,
                "schedule": f"`{json.dumps(technique.schedule)[1:-1]}`",
                "case": case,
                "speedup": None if row["error"] else row["default_us"] / row["us"],
            }
    return [rows[t.name, case] for t in techniques for case in t.cases if case in bundles]


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="auto")
    parser.add_argument("--log-n", type=int, nargs="*", choices=_LIMBS, default=list(_LIMBS))
    names = list(dict.fromkeys(case for technique in TECHNIQUES for case in technique.cases))
    parser.add_argument("--cases", nargs="*", choices=names, default=names, metavar="CASE")
    parser.set_defaults(json=False)
    options = parser.parse_args(argv)
    arguments = {case.name: case.arguments for case in peers.read_cases(peers.CASES)}

    print("Compiling", file=sys.stderr)
    with ThreadPoolExecutor(runner.CORES) as pool:
        variants = {}
        for case in options.cases:
            schedules = [technique.schedule for technique in TECHNIQUES if case in technique.cases]
            variants[case] = _compile(pool, arguments[case], schedules, options.target)
        sizes = {}
        for log_n in options.log_n:
            line = f"bgv.multiply --form coeff --n {1 << log_n} --bits 55x{_LIMBS[log_n]}"
            sizes[log_n] = _compile(pool, line, [_UNFUSED], options.target)

    status = 0
    if rows := [_fusion_row(log_n, bundles) for log_n, bundles in sizes.items()]:
        status |= runner.report(rows, [key for key in rows[0] if key != "error"], options)
        print()
    if rows := _technique_rows(TECHNIQUES, variants):
        columns = ("technique", "schedule", "case", "default_us", "us", "speedup")
        status |= runner.report(rows, columns, options)
    return status


if __name__ == "__main__":
    sys.exit(main())
