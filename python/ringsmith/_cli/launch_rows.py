"""The rows in which `inspect` lists a plan. A function's launches show only at its first call."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Row:
    """One launch, or all those of a call that is not its function's first."""

    launches: range
    begins: list[str]  # says which first calls start here
    repeats: str | None  # the function of a later call


def rows(bundle: Mapping[str, Any]) -> Iterator[Row]:
    starting = defaultdict(list)
    for call in bundle.get("calls", []):  # Bundles of release 0.1 have none.
        starting[call["first"]].append(call)
    seen, first = set(), 0
    while first < len(bundle["launches"]):
        count, begins, repeats = 1, [], None
        for call in starting[first]:
            if call["function"] in seen:
                count, repeats = max(call["launches"], 1), call["function"]
                break
            seen.add(call["function"])
            begins.append(f"call of {call['function']}: {_launches(call['launches'])} from here")
        yield Row(range(first, first + count), begins, repeats)
        first += count


def functions(bundle: Mapping[str, Any]) -> Iterator[str]:
    uses = Counter((call["function"], call["launches"]) for call in bundle.get("calls", []))
    for (name, launches), count in uses.items():
        yield f"{name}, {count} call{'s' * (count > 1)} of {_launches(launches)}"


def _launches(count: int) -> str:
    return f"{count} launch{'es' * (count > 1)}"
