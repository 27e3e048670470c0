"""How wide the exact result of each operation is. The compiler's Width.h has the same rules."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple


class Width(NamedTuple):
    """The integers below 2^magnitude, from 0 or from -2^magnitude on."""

    magnitude: int
    signed: bool = False

    @staticmethod
    def holding(values: Iterable[int]) -> Width:
        numbers = list(values)
        signed = min(numbers) < 0
        return Width(max(int(not signed), *(max(x, ~x).bit_length() for x in numbers)), signed)

    @property
    def bits(self) -> int:
        return self.magnitude + self.signed

    def either(self, y: Width) -> Width:
        return Width(max(self.magnitude, y.magnitude), self.signed or y.signed)

    def plus(self, y: Width) -> Width:
        return self.either(y).shifted(1)

    def minus(self, y: Width) -> Width:
        return Width(self.either(y).magnitude + (self.signed or y.signed), signed=True)

    def negated(self) -> Width:
        return Width(self.bits, signed=True)

    def times(self, y: Width) -> Width:
        if Width(1) in (self, y):
            return y if self == Width(1) else self
        magnitude = self.magnitude + y.magnitude + (self.signed and y.signed)
        return Width(magnitude, self.signed or y.signed)

    def shifted(self, left: int) -> Width:
        return Width(max(self.magnitude + left, int(not self.signed)), self.signed)

    def summed(self, terms: int) -> Width:
        return self.shifted((terms - 1).bit_length())

    def filtered(self, weights: Iterable[int]) -> Width:
        return Width(self.magnitude + sum(map(abs, weights)).bit_length(), signed=True)
