"""Key-switching keys of any length.

A key of l limbs switches ciphertexts of up to l limbs. With digits of K limbs it has ceil(l / K)
digits, each a pair (b, a) under the first l data primes and the special ones. So leaving digits
and limbs out of a key gives a shorter key. Only the shape tells a kernel that a key is too short,
so a key is padded only for a program that is known not to read the padding.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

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
    """Keys that differ only in `limbs` and `padding` may share their `arrays`."""

    context: Context
    limbs: int
    seed: bytes | None  # that gives the a of every digit
    arrays: dict[int, Resident]  # by their counts of data limbs; the longest holds the whole key
    padding: int = 0  # the limbs that a program's operand has beyond the key's

    @staticmethod
    def of_words(context: Context, words: Words) -> SwitchingKey:
        limbs = words.shape[2] - len(context.special_moduli)
        return SwitchingKey(context, limbs, None, {limbs: Resident(words)})

    def for_use_at(self, limbs: int) -> SwitchingKey:
        """The key as a program takes it whose highest use is at this many limbs."""
        length = operand_limbs(self.context, limbs)
        return replace(self, limbs=min(self.limbs, length), padding=max(length - self.limbs, 0))

    def operand(self) -> Resident:
        """The key's array, which is made from the longest one when it is first needed."""
        length = self.limbs + self.padding
        if length not in self.arrays:
            self.arrays[length] = _gathered(self.context, length, self._longest())
        return self.arrays[length]

    def residues(self) -> Words:
        """A program's operand. It is read-only, since a file would keep only its seed."""
        view = np.asarray(self.operand().on_host(), resident.word_of(self.context)).view()
        view.flags.writeable = False
        return view

    def stored(self) -> Iterator[Words]:
        """What a file holds, in pieces: each digit's b and, if there is no seed, its a."""
        digits, special = key_type(self.context, self.limbs).axes[0], self.context.special_moduli
        for digit in self._longest()[:digits]:
            for half in digit[: 1 if self.seed else 2]:
                yield from (half[: self.limbs], half[-len(special) :])

    def _longest(self) -> Words:
        return max(self.arrays.items())[1].on_host()


def of_digits(
    context: Context, limbs: int, seed: bytes | None, digits: Iterable[Digit]
) -> SwitchingKey:
    """Gather a key from its digits, one at a time. They may have limbs to spare."""
    return SwitchingKey(context, limbs, seed, {limbs: _gathered(context, limbs, digits)})


def read(
    context: Context, reader: Reader, limbs: int, seed: bytes | None, needed: int | None
) -> SwitchingKey | None:
    """Read a stored key of `limbs` limbs.

    Given `needed`, keep only the operand for a use at that many limbs. If that is 0, keep nothing.
    """
    stored = key_type(context, checked_limbs(context, limbs))
    ring = Ring(context.n, stored.moduli)
    digit_words = (1 if seed else 2) * len(ring.moduli) * ring.n
    reader.require(stored.axes[0] * digit_words)
    key, count = None, 0
    if needed != 0:
        length = operand_limbs(context, needed) if needed else limbs
        kept = min(limbs, length)
        count = key_type(context, kept).axes[0]
        digits = (storage.read_pair(reader, ring, seed, digit) for digit in range(count))
        arrays = {length: _gathered(context, length, digits)}
        key = SwitchingKey(context, kept, seed, arrays, length - kept)
    reader.skip((stored.axes[0] - count) * digit_words)
    return key


def checked_limbs(context: Context, limbs: object) -> int:
    if not context.special_moduli:
        raise InputError("keys need a special prime")
    if type(limbs) is not int or not 1 <= limbs <= len(context.moduli):
        raise InputError(f"a key has from 1 to {len(context.moduli)} limbs, not {limbs!r}")
    return limbs


def _gathered(context: Context, limbs: int, digits: Iterable[Digit]) -> Resident:
    array = resident.zeros(key_type(context, limbs), resident.word_of(context))
    special = len(context.special_moduli)
    for target, digit in zip(array.words, digits, strict=False):
        for half, words in zip(target, digit, strict=True):
            data = words[:-special][:limbs]
            half[: len(data)], half[limbs:] = data, words[-special:]
    return Resident(array)
