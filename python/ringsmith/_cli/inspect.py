"""`ringsmith inspect`."""

import argparse
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from ringsmith._errors import BundleError
from ringsmith._kernel import load
from ringsmith._operation import Operation

SUMMARY = "say what a bundle holds"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bundle", metavar="BUNDLE")
    parser.add_argument("--json", action="store_true", help="print the whole description as JSON")


def execute(arguments: argparse.Namespace) -> int:
    description = load(arguments.bundle).description
    if arguments.json:
        print(json.dumps(description, indent=2))
        return 0
    try:
        rows = list(_rows(description))
    except (KeyError, TypeError):
        raise BundleError(
            f"{arguments.bundle} has a description of an unknown shape; --json prints it"
        ) from None
    for label, text in rows:
        print(f"{label:<12}{text}")
    return 0


def _rows(bundle: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    yield "program", bundle["name"]
    notes = [
        bundle["target"],
        f"device {bundle['device']}" if bundle["device"] else "",
        "with a cubin" if bundle["cubin"] else "",
        "checked" if bundle["checked"] else "",
    ]
    yield "target", ", ".join(filter(None, notes))
    if operation := Operation.from_metadata(bundle.get("metadata")):
        yield "scheme", _scheme(operation)
    yield "ring", f"X^{bundle['n']} {'-' if bundle['cyclic'] else '+'} 1"
    widths = Counter(q.bit_length() for q in bundle["moduli"])
    yield "moduli", ", ".join(f"{count} of {bits} bits" for bits, count in widths.items())
    for kind in ("input", "output"):
        for i, operand in enumerate(bundle[f"{kind}s"]):
            yield f"{kind} {i}", f"{operand['shape']} {bundle['storage']}, {operand['form']} form"
    for group in bundle["arithmetic"]:
        uses = [f"{use} by {group[use]}" for use in ("constants", "products") if group.get(use)]
        choice = ", ".join([group["word"], *uses])
        yield "arithmetic", f"limbs {_ranges(group['limbs'])} ({group['bits']} bits): {choice}"
    yield "kernels", str(bundle["kernels"])
    for launch in bundle["launches"]:
        shape = f"grid {launch['grid']}, {launch['threads']} threads"
        yield "", f"{launch['kernel']}: {shape}, {_size(launch['shared_bytes'])} shared"
        yield "", f"  {', '.join(launch['operations'])}"
    yield "twiddles", _size(bundle["twiddle_bytes"])
    yield "workspace", _size(bundle["workspace_bytes"])
    yield "compiler", f"{bundle['compiler']}, bundle format {bundle['format_version']}"


def _scheme(operation: Operation) -> str:
    notes = [
        operation.scheme,
        f"{operation.limbs} of {len(operation.moduli)} data primes",
        f"{len(operation.special_moduli)} special" if operation.special_moduli else "",
        f"plain modulus {operation.plain_modulus}" if operation.plain_modulus else "",
        f"Galois element {operation.galois_element}" if operation.galois_element else "",
    ]
    return ", ".join(filter(None, notes))


def _ranges(indices: Sequence[int]) -> str:
    """[0, 1, 2, 5] is `0-2, 5`."""
    pieces = []
    for _, run in groupby(enumerate(indices), key=lambda pair: pair[1] - pair[0]):
        first, *rest = (index for _, index in run)
        pieces.append(f"{first}-{rest[-1]}" if rest else str(first))
    return ", ".join(pieces)


def _size(count: int) -> str:
    for unit, shift in (("GiB", 30), ("MiB", 20), ("KiB", 10)):
        if count >> shift:
            return f"{count / (1 << shift):.1f} {unit}"
    return f"{count} B"
