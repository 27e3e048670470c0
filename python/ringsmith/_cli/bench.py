"""`ringsmith bench`."""

import argparse
import json

from ringsmith._api import measurement
from ringsmith._api.loading import load
from ringsmith._cli.parameters import positive
from ringsmith._runtime import binding

SUMMARY = "time a bundle on random residues that stay on its device"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bundle", metavar="BUNDLE")
    parser.add_argument(
        "--threads", type=positive, default=1, metavar="K", help="CPU threads (default: 1)"
    )
    parser.add_argument(
        "--replay",
        choices=binding.REPLAYS,
        default="auto",
        help="how launches reach a GPU: as a CUDA graph or one by one",
    )
    parser.add_argument("--json", action="store_true", help="print a JSON object")


def execute(arguments: argparse.Namespace) -> int:
    kernel = load(arguments.bundle)
    timing = measurement.measure(
        kernel,
        measurement.random_inputs(kernel),
        threads=arguments.threads,
        replay=arguments.replay,
    )
    description = kernel.description
    fastest, slowest = min(timing.batches_us), max(timing.batches_us)
    if arguments.json:
        report = {
            "name": description["name"],
            "target": description["target"],
            "median_us": timing.median_us,
            "min_us": fastest,
            "max_us": slowest,
            "batches": len(timing.batches_us),
            "calls_per_batch": timing.calls,
        }
        print(json.dumps(report, indent=2))
    else:
        print(
            f"{description['name']} on {description['target']}: {timing.median_us:.1f} us a call "
            f"(median of {len(timing.batches_us)} batches of {timing.calls}, "
            f"from {fastest:.1f} to {slowest:.1f})"
        )
    return 0
