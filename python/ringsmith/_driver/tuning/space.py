"""The schedules that can apply to a program, as far as its description tells.

The compiler has the last word: it alone knows, say, whether a block's shared memory suffices.
"""

from collections.abc import Mapping
from typing import Any

from ringsmith._driver import devices

Description = Mapping[str, Any]

PER_PASS = (
    "register_bits",
    "threads",
    "register_cap",
    "repeat",
    "cluster",
    "exchange",
    "twiddle_path",
)
CUTS: tuple[list[str], ...] = ([], ["forward"], ["inverse"], ["forward", "inverse"])

# The index bits of a GPU block: 1024 threads of 16 words, which fill 128 KiB of shared memory.
BLOCK_BITS = 14
# The widest prime of each word, and of each reduction in it. Shoup's needs a constant factor.
_WORD_BITS = {"u32": 31, "f64": 50, "u52": 50, "u64": 62}
_REDUCTION_BITS = {
    "u32": {"shoup": 31, "montgomery": 31, "barrett": 30, "barrett-1": 30, "barrett-dq": 28},
    "f64": {},
    "u52": {"shoup": 50, "montgomery": 50, "barrett": 50},
    "u64": {"shoup": 62, "shoup3": 61, "montgomery": 62, "barrett": 62, "barrett-dq": 60},
}


class Space:
    """The values that each entry of a schedule can take."""

    def __init__(self, description: Description) -> None:
        self.log_n: int = description["n"].bit_length() - 1
        self.mixes: int = description.get("mixes", 0)
        bodies = (body for launch in description["launches"] for body in launch["operations"])
        self._converts = any("mix" in body for body in bodies)
        self.architecture = devices.architecture(description["target"], description["device"])
        self.is_gpu = self.architecture > 0
        # Only some CPUs multiply 52 bits at once, but any can try.
        self._lacks = (
            {"u52"} if self.is_gpu else {"f64"} if description["target"] == "x86-64" else set()
        )
        # A modulus without a root is never transformed, and its arithmetic is not a choice.
        self._groups = [g for g in description["arithmetic"] if description["roots"][g["limbs"][0]]]

    def values(self, key: str) -> list[Any]:
        """What an entry can be, for one pass or one mix. Empty if the device has no such choice."""
        choices: dict[str, list[Any]] = {
            "register_bits": [1, 2, 3, 4, 5],
            "threads": [32, 64, 128, 256, 512, 1024],
            "repeat": [1, 2, 4, 8, 16, 32, 64],
            "cuts": list(CUTS),
            "twiddles": ["full", "compact"],
            "hadamard": ["plain", "karatsuba"],
        }
        if self._converts:
            choices["fused_mix_terms"] = list(range(9))
        if self.is_gpu:
            choices["register_cap"] = [32, 40, 48, 64, 80, 96, 128, 168, 255]
            choices["exchange"] = ["shared", "shuffle"]
            choices["twiddle_path"] = ["direct", "shared", "shuffle"]
        if self.architecture >= 80 and self.mixes:
            choices["mix"] = ["words", "bytes"]
        if self.architecture >= 90:
            choices["cluster"] = [1, 2, 4, 8]
        return choices.get(key, [])

    def splits(self) -> list[list[int]]:
        """Every division of the index bits into at most three passes that blocks can hold."""
        n = self.log_n
        splits = [[n], *([a, n - a] for a in range(1, n))]
        splits += [[a, b, n - a - b] for a in range(1, n) for b in range(1, n - a)]
        return [split for split in splits if not self.is_gpu or max(split) <= BLOCK_BITS]

    def arithmetic(self) -> list[list[dict[str, Any]]]:
        """Each word, and each reduction in the present words, on all the limbs that it holds."""
        words = [word for word in _WORD_BITS if word not in self._lacks]
        choices = [self._force({"word": word}, _WORD_BITS[word], self._groups) for word in words]
        for word, reductions in _REDUCTION_BITS.items():
            groups = [group for group in self._groups if group["word"] == word]
            for name, bits in reductions.items():
                uses = ["constants"] if "shoup" in name else ["constants", "products"]
                choices += [self._force({"word": word, use: name}, bits, groups) for use in uses]
        return [choice for choice in choices if choice]

    def _force(self, entry: dict[str, Any], bits: int, groups: list[Any]) -> list[dict[str, Any]]:
        held = [group for group in groups if group["bits"] <= bits]
        if all(entry.items() <= group.items() for group in held):
            return []
        if len(held) == len(self._groups):
            return [entry]
        return [{"limbs": sorted(limb for group in held for limb in group["limbs"]), **entry}]
