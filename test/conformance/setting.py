"""The parameters of an HE operation, and inputs that stress it."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import oracle
import ringsmith as rs
from operands import fill
from seal_oracle import Words

SCHEMES = ("bfv", "bgv", "ckks")
KEYED = ("relinearize", "multiply_relinearize", "rotate", "conjugate")
BINARY = ("add", "subtract", "multiply", "multiply_relinearize")

_ABOVE_HALF = "coefficients just above Q/2"
_PATTERNS = ("random", _ABOVE_HALF, "all q - 1", "around q / 2", "0 and q - 1 at random")
# The oracles take seconds on a polynomial with more residues than this, so it gets one round.
_LARGE = 1 << 15


@dataclass(frozen=True)
class Setting:
    scheme: str
    n: int
    moduli: tuple[int, ...]
    special_moduli: tuple[int, ...] = ()
    t: int | None = 65537
    limbs: int | None = None
    steps: int | None = None
    form: str | None = None
    parts: int | None = None

    @staticmethod
    def of(
        scheme: str,
        n: int,
        bits: Sequence[int],
        special_bits: Sequence[int] = (),
        **rest: Any,  # noqa: ANN401
    ) -> Setting:
        primes = tuple(rs.primes(n, [*bits, *special_bits]))
        return Setting(scheme, n, primes[: len(bits)], primes[len(bits) :], **rest)

    @property
    def keywords(self) -> dict[str, Any]:
        """For `rs.compile`."""
        names = ("n", "moduli", "special_moduli", "limbs", "steps", "form", "parts")
        return {"plain_modulus": self.t, **{name: getattr(self, name) for name in names}}

    @property
    def level(self) -> rs.Ring:
        """The type of one part of an input ciphertext."""
        ring = rs.Ring(self.n, self.moduli[: self.limbs])
        return ring if self.scheme == "bfv" or self.form == "coeff" else ring.eval

    @property
    def key(self) -> rs.Ring:
        digits = math.ceil(len(self.moduli) / len(self.special_moduli))
        return rs.Ring(self.n, self.moduli + self.special_moduli).eval.array(digits, 2)

    @property
    def galois_element(self) -> int:
        """That of a rotation, or without steps that of conjugation."""
        if self.steps is None:
            return 2 * self.n - 1
        return int(pow(3, self.steps % (self.n // 2), 2 * self.n))

    def rounds(self, operation: str, batch: int | None = None) -> Iterator[tuple[str, list[Words]]]:
        """Yield a name and an input for each of the operation's."""
        axes = [batch] if batch else []
        ciphertext = self.level.array(*axes, self.parts or (3 if operation == "relinearize" else 2))
        large = self.n * len(self.moduli) > _LARGE
        for turn, pattern in enumerate(_PATTERNS[: 1 if large else None]):
            inputs = [_fill(ciphertext, pattern, seed) for seed in range(1 + (operation in BINARY))]
            if large:
                _sprinkle_extremes(inputs[0], ciphertext)
            if operation.endswith("_plain"):
                inputs.append(self._plaintext(axes, pattern, turn))
            if operation in KEYED:
                inputs.append(fill(self.key, "random" if pattern == _ABOVE_HALF else pattern, 2))
            yield pattern, inputs

    def _plaintext(self, axes: list[int], pattern: str, turn: int) -> Words:
        """Modulo t, the last two rounds get a monomial in the upper half and in the lower."""
        if self.scheme == "ckks":
            return _fill(self.level.array(*axes), pattern, 3)
        assert self.t is not None
        t, shape = self.t, (*axes, 1, self.n)
        if turn >= len(_PATTERNS) - 2:
            monomial = np.zeros(shape, np.uint64)
            monomial[..., turn] = t - 1 if turn % 2 else t // 2
            return monomial
        words = np.random.default_rng(turn).integers(t, size=shape, dtype=np.uint64)
        words[..., :4] = [t - 1, t // 2, (t + 1) // 2, (t - 1) // 2]
        return words


def _above_half(ring: rs.Ring, count: int, seed: int) -> Words:
    """Values above Q/2 by amounts of every size up to L Q/2^32, where BFV's lift is not centred."""
    generator, product = random.Random(seed), math.prod(ring.moduli)
    widest = max((len(ring.moduli) * product >> 32).bit_length(), 1)
    shape = (*ring.axes, count)
    excesses = [
        generator.getrandbits(generator.randint(0, widest)) for _ in range(math.prod(shape))
    ]
    values = np.array(excesses, object).reshape(shape) + product // 2
    return oracle.residues(values, ring, ring.moduli).words


def _fill(ring: rs.Ring, pattern: str, seed: int) -> Words:
    if pattern != _ABOVE_HALF:
        return fill(ring, pattern, seed)
    words = _above_half(ring, ring.n, seed)
    return oracle.ntt(oracle.Residues(ring, words)).words if ring.form == "eval" else words


def _sprinkle_extremes(words: Words, ring: rs.Ring) -> None:
    words[..., :64] = _above_half(ring, 64, 0)
    words[..., 64:128] = np.array(ring.moduli, np.uint64)[:, np.newaxis] - np.uint64(1)
