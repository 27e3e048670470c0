"""Key-switching keys, each as long as its highest use needs.

A key of l limbs switches ciphertexts of up to l limbs. With K special primes it has ceil(l / K)
digits, each a pair (b, a) under the first l data primes and the special ones. So leaving digits
and limbs out of a key gives a shorter key.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ringsmith._base.errors import InputError
from ringsmith._base.words import Words
from ringsmith._client import resident, storage
from ringsmith._client.resident import Resident
from ringsmith._client.storage import Reader
from ringsmith._he.interface import key_type, operand_limbs
from ringsmith._he.types import Context
from ringsmith._poly.ring import Ring

Digit = Iterable[Words]  # its b and a


@dataclass(frozen=True)
class SwitchingKey:
    """Keys that differ only in `limbs` may share their `arrays`."""

    context: Context
    limbs: int
    seed: bytes | None  # that gives the a of every digit
    arrays: dict[int, Resident]  # by their counts of data limbs; the longest holds the whole key

    @staticmethod
    def of_words(context: Context, words: Words) -> SwitchingKey:
        """From an operand. A uniform limb is never zero, so those that are were left out."""
        room = words.shape[2] - len(context.special_moduli)
        limbs = int(words[0, 1, :room].any(axis=-1).sum())
        return SwitchingKey(context, limbs, None, {room: Resident(words)})

    def operand(self, limbs: int) -> Resident:
        """The key in the shape of a key of this many limbs, cut short or filled with zeros."""
        if (array := self.arrays.get(limbs)) is None:
            held = self._longest()
            self.arrays[limbs] = array = _filled(self.context, limbs, held)
            if (length := held.shape[2] - len(self.context.special_moduli)) < limbs:
                self.arrays.pop(length, None)
        return array

    def residues(self) -> Words:
        """A program's operand. It is read-only, since a file would keep only its seed."""
        view = self.operand(operand_limbs(self.context, self.limbs)).numpy().view()
        view.flags.writeable = False
        return view

    def stored(self) -> Iterator[Words]:
        """What a file holds, in pieces: each digit's b and, if there is no seed, its a."""
        digits, special = key_type(self.context, self.limbs).axes[0], self.context.special_moduli
        for digit in self._longest()[:digits]:
            for half in digit[: 1 if self.seed else 2]:
                yield from (half[: self.limbs], half[-len(special) :])

    def _longest(self) -> Words:
        return max(self.arrays.items())[1].numpy()


def of_digits(
    context: Context, limbs: int, seed: bytes | None, digits: Iterable[Digit]
) -> SwitchingKey:
    """Gather a key from its digits, one at a time. They may have limbs to spare."""
    return SwitchingKey(context, limbs, seed, {limbs: _filled(context, limbs, digits)})


def read(
    context: Context, reader: Reader, limbs: int, seed: bytes | None, needed: int | None
) -> SwitchingKey | None:
    """Read a stored key of `limbs` limbs.

    Given `needed`, keep only that many limbs, as a program's operand. If that is 0, keep nothing.
    """
    stored = key_type(context, checked_limbs(context, limbs))
    ring = Ring(context.n, stored.moduli)
    digit_words = (1 if seed else 2) * len(ring.moduli) * ring.n
    reader.require(stored.axes[0] * digit_words)
    kept = limbs if needed is None else min(limbs, needed)
    count = key_type(context, kept).axes[0] if kept else 0
    key = None
    if kept:
        room = kept if needed is None else operand_limbs(context, kept)
        digits = (storage.read_pair(reader, ring, seed, digit) for digit in range(count))
        key = SwitchingKey(context, kept, seed, {room: _filled(context, room, digits)})
    reader.skip((stored.axes[0] - count) * digit_words)
    return key


def checked_limbs(context: Context, limbs: object) -> int:
    if not context.special_moduli:
        raise InputError("keys need a special prime")
    if type(limbs) is not int or not 1 <= limbs <= len(context.moduli):
        raise InputError(f"a key has from 1 to {len(context.moduli)} limbs, not {limbs!r}")
    return limbs


def _filled(context: Context, limbs: int, digits: Iterable[Digit]) -> Resident:
    array, special = resident.zeros(key_type(context, limbs)), len(context.special_moduli)
    for target, digit in zip(array.words, digits, strict=False):
        for half, words in zip(target, digit, strict=True):
            shared = min(limbs, len(words) - special)
            half[:shared], half[limbs:] = words[:shared], words[-special:]
    return Resident(array)
