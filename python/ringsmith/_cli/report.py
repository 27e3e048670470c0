"""A bundle's description for people: a summary for the terminal, and a page for the browser."""

import functools
import json
import operator
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, groupby
from typing import Any

from ringsmith._api import line_table
from ringsmith._cli import launch_rows
from ringsmith._he import security
from ringsmith._he.interface import line_from_json
from ringsmith._he.stored_types import context_from_json, type_from_json
from ringsmith._schemes.operation import SchemeOperation

Description = Mapping[str, Any]

# The page colours an operation by its kind of stage, which the first word of its name tells.
# All others are maps.
_STAGES = {
    "ntt": "butterflies",
    "intt": "butterflies",
    "mix": "mix",
    "automorphism": "permutation",
}


def summary(bundle: Description) -> str:
    rows = [("program", bundle["name"]), *_program(bundle)]
    lines = line_table.text(list(map(line_from_json, bundle.get("lines", []))))
    rows += [("" if i else "source", line) for i, line in enumerate(lines)]
    rows.append(("kernels", bundle["kernels"]))
    for row in launch_rows.rows(bundle):
        rows += [("", note) for note in row.begins]
        if row.repeats:
            rows.append(("", f"call of {row.repeats} again"))
            continue
        launch = bundle["launches"][row.launches.start]
        rows.append(("", f"{launch['kernel']}: {_resources(launch)}"))
        rows += [("", f"  {body}") for body in launch["operations"]]
    rows += [
        ("twiddles", _size(bundle["twiddle_bytes"])),
        ("workspace", _size(bundle["workspace_bytes"])),
    ]
    if "peak_bytes" in bundle:
        rows.append(("peak memory", f"{_size(bundle['peak_bytes'])} with operands and keys"))
    if tuning := _tuning(bundle):
        best, default = _time(tuning["best_us"]), _time(tuning["default_us"])
        rows.append(("tuned", f"{best} a call, against {default} by default"))
    rows.append(("compiler", f"{bundle['compiler']}, bundle format {bundle['format_version']}"))
    return "\n".join(f"{label:<12}{_printable(str(text))}" for label, text in rows)


def page(bundle: Description) -> str:
    """One HTML document that loads nothing and runs nothing."""
    # Importing Jinja2 takes as long as a small command does.
    import jinja2  # noqa: PLC0415

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ringsmith"),
        autoescape=True,
        # What a macro returns is a subclass of str, and has been through here already.
        finalize=lambda value: _printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(size=_size, time=_time)
    tuning = _tuning(bundle)
    launches = _launches(bundle, tuning["launch_us"] if tuning else [])
    try:
        return environment.get_template("report.html.j2").render(
            bundle=bundle,
            facts=list(_program(bundle)),
            lines=line_table.cells(list(map(line_from_json, bundle.get("lines", [])))),
            schedule=_entries(bundle["schedule"]),
            launches=launches,
            tuning=tuning,
            candidates=_candidates(tuning["candidates"]) if tuning else [],
        )
    except jinja2.UndefinedError as error:
        raise KeyError(error.message) from None


@dataclass(frozen=True)
class Junction:
    """A launch's row of the dependency graph. Its result holds a lane until its last use."""

    lane: int
    sources: list[int]  # the lanes of the launches that it waits for
    passing: list[int]  # the lanes that go on to later rows
    awaited: bool


def junctions(waits: Sequence[Sequence[int]]) -> list[Junction]:
    """Lay out launches that each wait for earlier ones. Waits that others imply are left out."""
    ancestors: list[int] = []  # a bit for each launch
    direct: list[set[int]] = []
    for after in waits:
        implied = functools.reduce(operator.or_, (ancestors[i] for i in after), 0)
        direct.append({i for i in after if not implied >> i & 1})
        ancestors.append(implied | sum(1 << i for i in direct[-1]))
    last_use = {source: index for index, sources in enumerate(direct) for source in sources}

    rows = []
    lanes: dict[int, int] = {}
    for index, sources in enumerate(direct):
        incoming = sorted(lanes[source] for source in sources)
        lanes = {source: lane for source, lane in lanes.items() if last_use[source] > index}
        passing = sorted(lanes.values())
        lane = next(lane for lane in count() if lane not in passing)
        if index in last_use:
            lanes[index] = lane
        rows.append(Junction(lane, incoming, passing, index in last_use))
    return rows


def _launches(bundle: Description, times: Sequence[float | None]) -> list[Description]:
    """The page's rows. That of a later call has the sums of its launches' figures."""
    # Bundles of earlier compilers lack some keys, and the page shows a dash for None.
    absent = dict.fromkeys(["pass", "registers", "register_cap", "bytes", "floor_us"])
    launches = [
        {**absent, **launch, "us": us}
        for launch, us in zip(
            bundle["launches"], times or [None] * len(bundle["launches"]), strict=True
        )
    ]
    rows = list(launch_rows.rows(bundle))
    row_of = {i: number for number, row in enumerate(rows) for i in row.launches}
    waits = [
        sorted({row_of[j] for i in row.launches for j in launches[i].get("after", [])} - {number})
        for number, row in enumerate(rows)
    ]
    return [
        {
            **(first := launches[row.launches.start]),
            **{
                key: sum(launches[i][key] or 0 for i in row.launches)
                for key in ("bytes", "floor_us", "us")
            },
            "bodies": [list(_operations(body)) for body in first["operations"]],
            "junction": junction,
            "row": row,
        }
        for row, junction in zip(rows, junctions(waits), strict=True)
    ]


def _operations(body: str) -> Iterator[tuple[str, str]]:
    """The name and the kind of stage of each operation in a body."""
    for name in filter(None, map(str.strip, body.split(","))):
        yield name, _STAGES.get(name.split()[0], "map")


def _tuning(bundle: Description) -> Description | None:
    """The tuner's record, unless it is of a later version, whose keys may mean something else."""
    tuning = (bundle.get("metadata") or {}).get("tuning")
    return tuning if tuning and tuning["version"] == 1 else None


def _candidates(candidates: Sequence[Description]) -> list[Description]:
    """The timed candidates, fastest first, and then the untimed candidates."""
    ranked = sorted(candidates, key=lambda c: (c["us"] is None, c["us"] or 0))
    return [{**candidate, "entries": _entries(candidate["schedule"])} for candidate in ranked]


def _entries(schedule: Description) -> list[tuple[str, str]]:
    """A schedule's choices. A list of one reads as its element, as it does to the compiler."""
    entries = []
    for key, value in sorted(schedule.items()):
        if key != "version":
            single = value[0] if isinstance(value, list) and len(value) == 1 else value
            entries.append((key, json.dumps(single, sort_keys=True).replace('"', "")))
    return entries


def _program(bundle: Description) -> Iterator[tuple[str, str]]:
    notes = [
        bundle["target"],
        f"device {bundle['device']}" if bundle["device"] else "",
        "with a cubin" if bundle["cubin"] else "",
        "checked" if bundle["checked"] else "",
    ]
    yield "target", ", ".join(filter(None, notes))
    if operation := SchemeOperation.from_metadata(bundle.get("metadata")):
        yield "scheme", _scheme(operation)
    if "keys" in bundle:
        yield from _needs(bundle)
    # A program on integers has a ring only if it multiplies by transforms.
    integers = bundle["outputs"][0]["form"] == "integers"
    has_ring = not integers or any(launch["butterflies"] for launch in bundle["launches"])
    if has_ring:
        yield "ring", f"X^{bundle['n']} {'-' if bundle['cyclic'] else '+'} 1"
        widths = Counter(q.bit_length() for q in dict.fromkeys(bundle["moduli"]))
        yield "moduli", ", ".join(f"{count} of {bits} bits" for bits, count in widths.items())
    for kind in () if "keys" in bundle else ("input", "output"):
        for i, operand in enumerate(bundle[f"{kind}s"]):
            holds = f"integers of {operand['bits']} bits" if integers else f"{operand['form']} form"
            yield f"{kind} {i}", f"{operand['shape']} {bundle['storage']}, {holds}"
    yield from (("subroutine", text) for text in launch_rows.functions(bundle))
    for group in bundle["arithmetic"] if has_ring else ():
        uses = [f"{use} by {group[use]}" for use in ("constants", "products") if group.get(use)]
        choice = ", ".join([group["word"], *uses])
        yield "arithmetic", f"limbs {_ranges(group['limbs'])} ({group['bits']} bits): {choice}"


def _needs(bundle: Description) -> Iterator[tuple[str, str]]:
    """What a whole HE program asks of its parameters and its client."""
    program = bundle["metadata"]["program"]
    context = context_from_json(program["context"])
    yield "scheme", f"{context!r}{', manual' if context.manual else ''}"
    yield "security", f"{bundle['security_bits'] or f'under {security.LEAST}'} bits"
    yield "depth", str(bundle["depth"])
    if count := program["operations"].get("bootstrap"):
        yield "bootstraps", str(count)
    if bundle["noise_budget_bits"] is not None:
        yield "noise", f"an estimated {bundle['noise_budget_bits']} bits to spare"
    for label, kinds in (("argument", program["inputs"]), ("result", program["results"])):
        for i, kind in enumerate(kinds):
            yield f"{label} {i}", repr(type_from_json(context, kind))
    yield "keys", f"{len(bundle['keys'])}, {_size(bundle['key_bytes'])} in all"
    for i, key in enumerate(bundle["keys"], len(program["inputs"])):
        line = f", for {key['line']}" if key["line"] else ""
        yield f"input {i}", f"key for {key['name']}, {_size(key['bytes'])}{line}"
    yield "constants", f"{len(program['constants'])}, {_size(bundle['constant_bytes'])} in all"


def _resources(launch: Description) -> str:
    notes = [
        f"grid {launch['grid']}",
        f"{launch['threads']} threads",
        f"clusters of {launch['cluster']}" if launch.get("cluster", 1) > 1 else "",
        f"{launch['registers']} registers" if launch.get("registers") else "",
        f"{_size(launch['shared_bytes'])} shared",
        f"{_size(launch['bytes'])} moved" if "bytes" in launch else "",
    ]
    return ", ".join(filter(None, notes))


def _scheme(operation: SchemeOperation) -> str:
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


def _size(size: int) -> str:
    for unit, shift in (("GiB", 30), ("MiB", 20), ("KiB", 10)):
        if size >> shift:
            return f"{size / (1 << shift):.1f} {unit}"
    return f"{size} B"


def _time(us: float) -> str:
    value, unit = (us / 1000, "ms") if us >= 1000 else (us, "us")
    return f"{value:.{2 if value < 10 else 1}f} {unit}"


def _printable(text: str) -> str:
    """Spell out whatever would move a terminal's cursor or reorder the text around it."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
