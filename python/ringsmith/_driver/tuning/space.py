"""The schedules that can apply to a program, as far as its description tells.

The compiler has the last word: it alone knows, say, whether a block's shared memory suffices.
"""

import itertools
from collections import Counter
from collections.abc import Mapping
from typing import Any

from ringsmith._base.capabilities import SCHEDULE_KEYS, WORDS

Description = Mapping[str, Any]
Launch = Mapping[str, Any]

PER_PASS = tuple(key for key, entry in SCHEDULE_KEYS.items() if entry.get("per_pass"))

# The index bits of the largest GPU block worth trying: all threads, with 16 words each.
BLOCK_BITS: int = SCHEDULE_KEYS["threads"]["max"].bit_length() - 1 + 4
# Registers come in units of 8, and only these caps change how many warps are resident.
_REGISTER_CAPS = (32, 40, 48, 64, 80, 96, 128, 168, 255)


def uses_of(reduction: str) -> list[str]:
    """The schedule's keys that may name a reduction. Some reductions need a constant factor."""
    return ["constants"] if reduction in {"shoup", "shoup3", "split"} else ["constants", "products"]


def _range_of(key: str) -> list[Any]:
    """The values that the compiler takes for a key, less those that no search should try."""
    entry = SCHEDULE_KEYS[key]
    if key == "cuts":
        names = entry["names"]
        return [
            list(c) for size in range(len(names) + 1) for c in itertools.combinations(names, size)
        ]
    if "names" in entry:
        return list(entry["names"])
    numbers = range(entry["min"], entry["max"] + 1)
    if key == "register_cap":
        return [cap for cap in _REGISTER_CAPS if cap in numbers]
    sparse = entry["powers_of_two"] or key == "repeat"
    return [number for number in numbers if not sparse or number.bit_count() == 1]


def kernels_of(description: Description) -> dict[str, Launch]:
    """The kernels that a schedule can name, the costliest first, each with its largest launch."""
    launches = sorted(description["launches"], key=lambda launch: launch["work"])
    costs: Counter[str] = Counter()
    for launch in launches:
        if not launch["kernel"].startswith("integers"):
            costs[launch["kernel"]] += launch["work"]
    largest = {launch["kernel"]: launch for launch in launches}
    return {name: largest[name] for name, _ in costs.most_common()}


def kernel_keys(launch: Launch) -> tuple[str, ...]:
    """The entries that can change a launch's kernel."""
    if launch["pass"] is not None:
        fetches = "key_product" in launch["kernel"]
        return tuple(key for key in PER_PASS if fetches or key != "loads")
    # A thread of a staged mix always holds a column.
    if launch["butterflies"]:
        return ("threads", "register_cap")
    return ("register_bits", "threads", "register_cap", *["mix", "loads"] * launch["mixes"])


class Space:
    """The values that each entry of a schedule can take."""

    def __init__(self, description: Description) -> None:
        self.log_n: int = description["n"].bit_length() - 1
        self.mixes: int = description.get("mixes", 0)
        self._converts = any(launch["mixes"] for launch in description["launches"])
        self.architecture: int = description["architecture"]
        self.is_gpu = self.architecture > 0
        self._words: list[str] = description["words"]
        # A modulus without a root is never transformed, and its arithmetic is not a choice.
        self._groups = [g for g in description["arithmetic"] if description["roots"][g["limbs"][0]]]

    def values(self, key: str) -> list[Any]:
        """What an entry can be, for one pass or one mix. Empty if the device has no such choice."""
        is_moot = {
            "fused_mix_terms": not self._converts,
            "mix": not self.mixes,
            "register_cap": not self.is_gpu,
        }
        if is_moot.get(key) or self.architecture < SCHEDULE_KEYS[key].get("oldest_gpu", 0):
            return []
        return _range_of(key)

    def splits(self) -> list[list[int]]:
        """Every division of the index bits into at most three passes that blocks can hold."""
        n = self.log_n
        splits = [[n], *([a, n - a] for a in range(1, n))]
        splits += [[a, b, n - a - b] for a in range(1, n) for b in range(1, n - a)]
        return [split for split in splits if not self.is_gpu or max(split) <= BLOCK_BITS]

    def arithmetic(self) -> list[list[dict[str, Any]]]:
        """Each word, and each reduction in the present words, on all the limbs that it holds."""
        choices = [
            self._force({"word": word}, max(WORDS[word].values()), self._groups)
            for word in self._words
        ]
        for word in self._words:
            groups = [group for group in self._groups if group["word"] == word]
            for name, bits in WORDS[word].items():
                uses = uses_of(name)
                choices += [self._force({"word": word, use: name}, bits, groups) for use in uses]
        return [choice for choice in choices if choice]

    def _force(self, entry: dict[str, Any], bits: int, groups: list[Any]) -> list[dict[str, Any]]:
        held = [group for group in groups if group["bits"] <= bits]
        if all(entry.items() <= group.items() for group in held):
            return []
        if len(held) == len(self._groups):
            return [entry]
        return [{"limbs": sorted(limb for group in held for limb in group["limbs"]), **entry}]
