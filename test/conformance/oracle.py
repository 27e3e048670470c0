"""Runs polynomial programs on outside arithmetic: SEAL where it takes the ring, otherwise FLINT.

This module has Ringsmith's `ntt`, `intt` and `stack`, so a program that takes its operations as
a first argument runs on either.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import flint_oracle
import ringsmith as rs
import seal_oracle
from seal_oracle import Words


@dataclass(frozen=True)
class Residues:
    """An array [..., L, N]. Its ring gives the moduli, the roots and the form, but not the axes."""

    ring: rs.Ring
    words: Words

    def __add__(self, other: Residues) -> Residues:
        return self._pointwise(operator.add, other.words.astype(object))

    def __sub__(self, other: Residues) -> Residues:
        return self._pointwise(operator.sub, other.words.astype(object))

    def __neg__(self) -> Residues:
        return self * -1

    def __mul__(self, other: Residues | int) -> Residues:
        if isinstance(other, int):
            return self._pointwise(operator.mul, other)
        if self.ring.form == "eval":
            return self._pointwise(operator.mul, other.words.astype(object))
        product = np.empty_like(self.words)
        for row in np.ndindex(product.shape[:-1]):
            q = self.ring.moduli[row[-1]]
            product[row] = flint_oracle.multiply(
                self.words[row], other.words[row], q, cyclic=self.ring.cyclic
            )
        return Residues(self.ring, product)

    def __rmul__(self, factor: int) -> Residues:
        return self * factor

    def __getitem__(self, key: int | slice | tuple[int | slice, ...]) -> Residues:
        return Residues(self.ring, self.words[key])

    def __iter__(self) -> Iterator[Residues]:
        return (Residues(self.ring, part) for part in self.words)

    def _pointwise(self, function: Callable[[Any, Any], Any], other: object) -> Residues:
        moduli = np.array(self.ring.moduli, object)[:, np.newaxis]
        exact = function(self.words.astype(object), other)
        return Residues(self.ring, (exact % moduli).astype(np.uint64))


def ntt(a: Residues) -> Residues:
    return Residues(a.ring.eval, _transform(a, inverse=False))


def intt(a: Residues) -> Residues:
    return Residues(a.ring.coeff, _transform(a, inverse=True))


def stack(parts: Sequence[Residues], axis: int = 0) -> Residues:
    return Residues(parts[0].ring, np.stack([part.words for part in parts], axis))


def recipe(name: str, ring: rs.Ring, inputs: Sequence[Words]) -> Words:
    """What a recipe gives for inputs in the ring's form, with or without a batch."""
    operands = [Residues(ring, words.astype(np.uint64, copy=False)) for words in inputs]
    if name == "poly.ntt":
        return ntt(*operands).words
    if name == "poly.intt":
        return intt(*operands).words
    a, b = operands
    if name == "poly.multiply":
        return (a * b).words
    assert name in {"bgv.multiply", "ckks.multiply"}, f"there is no oracle for {name}"
    if all(_seal_takes(ring, q) for q in ring.moduli):
        scheme = name.partition(".")[0]
        try:
            return seal_oracle.multiply(scheme, a.words, b.words, ring.moduli, ring.form)
        except RuntimeError as error:
            if "transparent" not in str(error):
                raise
    a0, a1, b0, b1 = (Residues(ring, c.words[..., i, :, :]) for c in (a, b) for i in (0, 1))
    return stack([a0 * b0, a0 * b1 + a1 * b0, a1 * b1], axis=-3).words


def _seal_takes(ring: rs.Ring, q: int) -> bool:
    return not ring.cyclic and ring.roots is None and q.bit_length() <= seal_oracle.MAX_BITS


def _transform(a: Residues, *, inverse: bool) -> Words:
    ring = a.ring
    rows = a.words.reshape(-1, len(ring.moduli), ring.n)
    result = np.empty_like(rows)
    for limb, q in enumerate(ring.moduli):
        if _seal_takes(ring, q):
            result[:, limb] = seal_oracle.transform(rows[:, limb], q, inverse=inverse)
            continue
        order = ring.n if ring.cyclic else 2 * ring.n
        root = ring.roots[limb] if ring.roots else flint_oracle.smallest_root(q, order)
        for i, row in enumerate(rows[:, limb]):
            result[i, limb] = flint_oracle.transform(
                row, q, root, cyclic=ring.cyclic, inverse=inverse
            )
    return result.reshape(a.words.shape)
