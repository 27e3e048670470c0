"""The steps that lead from one schedule to another, the most promising first."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ringsmith._base.capabilities import SCHEDULE_KEYS
from ringsmith._driver.schedule_files import Schedule
from ringsmith._driver.tuning.space import (
    BLOCK_BITS,
    PER_PASS,
    Description,
    Launch,
    Space,
    kernel_keys,
    kernels_of,
)

# Register bits with the cap that suits them, from the throughput shape to the latency shape.
_SHAPES = ((3, 64), (4, 80), (4, 128), (2, 48), (5, 168))
_USUAL = {
    "repeat": 1,
    "exchange": "shared",
    "cuts": [],
    "twiddles": "full",
    "hadamard": "plain",
}
_ORDERED = ("register_bits", "threads", "register_cap", "repeat", "cluster")
_SHORTEST_PASS = 3
_PRODUCT = {"product", "prime_bits", "karatsuba_depth"}
# After a change to one of these the program has other kernels.
_REGROUPING = {"passes", "cuts", "mix", "fused_mix_terms"}


@dataclass(frozen=True)
class Move:
    """New values for some entries, of the whole program or of one kernel."""

    changes: Schedule
    kernel: str | None = None

    def apply(self, schedule: Schedule, description: Description) -> Schedule | None:
        """The changed schedule, if the move fits. What it leaves open is in the description."""
        if self.kernel is not None:
            if self.kernel not in kernels_of(description):
                return None
            choices = _by_kernel(schedule)
            choices[self.kernel] = {"name": self.kernel, **choices.get(self.kernel, {})}
            choices[self.kernel] |= self.changes
            return schedule | {"kernels": [choices[name] for name in sorted(choices)]}
        if _PRODUCT & self.changes.keys():
            # Another product has other transforms, or none.
            return {key: schedule[key] for key in schedule.keys() & {"twiddles"}} | self.changes
        result = dict(schedule)
        count = len(description["schedule"]["passes"])
        if len(self.changes.get("passes", range(count))) != count:
            count = len(self.changes["passes"])
            result = {key: value for key, value in result.items() if key not in PER_PASS}
        for key, value in self.changes.items():
            if key in PER_PASS and isinstance(value, list) and len(value) != count:
                return None
        # An entry for each pass can change the default passes too.
        if self.changes.keys() & {*_REGROUPING, *PER_PASS}:
            result.pop("kernels", None)
        return result | self.changes


def _by_kernel(schedule: Schedule) -> dict[str, Schedule]:
    return {choice["name"]: choice for choice in schedule.get("kernels", ())}


def _current(key: str, launch: Launch, schedule: Schedule, description: Description) -> Any:  # noqa: ANN401
    """An entry's value in a kernel, or None if only the compiler knows."""
    if key in (own := _by_kernel(schedule).get(launch["kernel"], {})):
        return own[key]
    if key == "mix":
        return "bytes" if launch["tensor_cores"] else "words"
    if key in schedule and launch["pass"] is not None:
        values = schedule[key] if isinstance(schedule[key], list) else [schedule[key]]
        return values[launch["pass"] % len(values)]
    if key == "register_bits":
        words = description["n"] / (launch["grid"][0] * launch["threads"])
        return _clamped(key, round(math.log2(words)))
    return _clamped(key, launch[key]) if key in launch else _USUAL.get(key)


def _clamped(key: str, value: int) -> int:
    return int(min(max(value, SCHEDULE_KEYS[key]["min"]), SCHEDULE_KEYS[key]["max"]))


class Moves:
    """The moves that make sense for one program on one device."""

    def __init__(self, default: Description) -> None:
        self._space = Space(default)
        self._passes: list[int] = default["schedule"]["passes"]
        launches = default["launches"]
        self._transforms = any(launch["butterflies"] for launch in launches)
        self._products = any(launch["multiplies"] for launch in launches)
        self._multiplies_integers = bool(default.get("integer_products"))
        self._polynomials = max(math.prod(o["shape"][:-2]) for o in default["outputs"])

    def openings(self) -> Iterator[Move]:
        """Changes of several entries at once, which single steps would reach late or never."""
        if self._multiplies_integers:
            yield from (Move({"product": "primes", "prime_bits": bits}) for bits in (50, 60, 30))
            yield from (Move({"product": product}) for product in ("karatsuba", "goldilocks"))
        if not self._transforms:
            return
        splits = self._splits(self._passes)
        if not self._space.is_gpu:
            yield from (Move({"register_bits": bits}) for bits in (2, 3, 4))
            yield from (Move({"passes": split}) for split in splits)
            return
        shapes = [{"register_bits": bits, "register_cap": cap} for bits, cap in _SHAPES]
        yield from (Move({"passes": split, **shapes[0]}) for split in splits[:2])
        yield from map(Move, shapes)
        yield from (Move({"twiddle_path": ["direct", rows]}) for rows in ("shared", "generated"))
        yield Move({"register_bits": [4, 2], "register_cap": 64})
        yield Move({"threads": [512, 256], "register_cap": 64})
        yield Move({"threads": 256, "register_cap": 64})
        yield Move({"register_bits": 2, "threads": 64})
        yield from (Move({"repeat": count}) for count in (2, 8) if count <= self._polynomials)
        log_n = self._space.log_n
        for size in reversed(self._space.values("cluster")):
            if size > 1 and 9 <= log_n - math.log2(size) <= BLOCK_BITS:
                for bits in (4, 5) if log_n > 14 else (3, 4):
                    yield Move({"passes": [log_n], "cluster": size, "register_bits": bits})
        yield from (Move({"passes": split}) for split in splits)
        yield from (Move({"passes": split, **shapes[0]}) for split in splits[2:])

    def steps(self, schedule: Schedule, description: Description) -> Iterator[Move]:
        """Changes of one entry: kernel by kernel, the costliest first, and then for all."""
        depths = range(9) if schedule.get("product") == "karatsuba" else ()
        yield from (Move({"product": "karatsuba", "karatsuba_depth": depth}) for depth in depths)
        for name, launch in kernels_of(description).items():
            for key in kernel_keys(launch):
                value = _current(key, launch, schedule, description)
                yield from (Move({key: other}, name) for other in self._near(key, value))
        if self._transforms:
            for split in self._splits(description["schedule"]["passes"]):
                yield Move({"passes": split})
        yield from (Move({"mix": lowering}) for lowering in self._space.values("mix"))
        keys = ["fused_mix_terms"]
        if self._transforms:
            keys += ["cuts", "twiddles", *(["hadamard"] if self._products else [])]
        chosen = {**_USUAL, "fused_mix_terms": description["fused_mix_terms"], **schedule}
        for key in keys:
            yield from (Move({key: value}) for value in self._near(key, chosen[key]))
        yield from (Move({"arithmetic": choice}) for choice in self._space.arithmetic())

    def _near(self, key: str, value: Any) -> list[Any]:  # noqa: ANN401
        values = [other for other in self._space.values(key) if other != value]
        if key == "repeat":
            values = [count for count in values if count <= self._polynomials]
        if key == "fused_mix_terms":
            return [terms for terms in values if terms in {0, 2, 4, 8}]
        if key not in _ORDERED:
            return values
        if key == "cluster" and value == 1:
            return []  # A cluster pays only by saving a pass, which is an opening.
        reach = 2 if key == "register_cap" else 1
        below, above = [v for v in values if v < value], [v for v in values if v > value]
        return below[::-1][:reach] + above[:reach]

    def _splits(self, passes: list[int]) -> list[list[int]]:
        """The nearest splits into as many passes, then the evenest into another number."""
        splits = [s for s in self._space.splits() if s != passes and min(s) >= _SHORTEST_PASS]
        alike = [split for split in splits if len(split) == len(passes)]
        alike.sort(key=lambda split: (math.dist(split, passes), -split[-1]))
        others = []
        for count, most in ((1, 1), (2, 3), (3, int(self._space.log_n >= 15))):
            if count != len(passes):
                unlike = [split for split in splits if len(split) == count]
                others += sorted(unlike, key=lambda split: (max(split), -split[-1]))[:most]
        return alike[:2] + others + alike[2:6]
