"""Runs polynomial programs on outside arithmetic: SEAL where it takes the ring, otherwise FLINT.

This module has Ringsmith's functions of polynomials, so a program that takes its operations as a
first argument runs on either. Conversions are their definitions, on Python's integers.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

import flint_oracle
import ringsmith as rs
import seal_oracle
from seal_oracle import Words

Integers = npt.NDArray[np.object_]  # [..., N], of any size and sign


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
        a, b = np.broadcast_arrays(self.words, other.words)
        product = np.empty(a.shape, np.uint64)
        for row in np.ndindex(product.shape[:-1]):
            q = self.ring.moduli[row[-1]]
            product[row] = flint_oracle.multiply(a[row], b[row], q, cyclic=self.ring.cyclic)
        return Residues(self.ring, product)

    def __rmul__(self, factor: int) -> Residues:
        return self * factor

    def __getitem__(self, key: int | slice | tuple[int | slice, ...]) -> Residues:
        return Residues(self.ring, self.words[key])

    def __iter__(self) -> Iterator[Residues]:
        return (Residues(self.ring, part) for part in self.words)

    def sum(self, axis: int = 0) -> Residues:
        return _reduce(self.ring, self.words.astype(object).sum(axis))

    def _pointwise(self, function: Callable[[Any, Any], Any], other: object) -> Residues:
        return _reduce(self.ring, function(self.words.astype(object), other))


def ntt(a: Residues) -> Residues:
    return Residues(a.ring.eval, _transform(a, inverse=False))


def intt(a: Residues) -> Residues:
    return Residues(a.ring.coeff, _transform(a, inverse=True))


def stack(parts: Sequence[Residues], axis: int = 0) -> Residues:
    return Residues(parts[0].ring, np.stack([part.words for part in parts], axis))


def automorphism(a: Residues, g: int) -> Residues:
    if a.ring.form == "eval":
        return ntt(automorphism(intt(a), g))
    turns, places = np.divmod(np.arange(a.ring.n) * g, a.ring.n)
    words = np.empty_like(a.words)
    words[..., places] = a.words if a.ring.cyclic else np.where(turns % 2, (-a).words, a.words)
    return Residues(a.ring, words)


def repeat(a: Residues, n: int) -> Residues:
    ring = rs.Ring(n, a.ring.moduli).eval
    return Residues(ring, np.repeat(a.words, n // a.ring.n, axis=-1))


def take_limbs(a: Residues, start: int, stop: int | None = None) -> Residues:
    return Residues(_over(a.ring, a.ring.moduli[start:stop]), a.words[..., start:stop, :])


def join_limbs(parts: Sequence[Residues]) -> Residues:
    ring = _over(parts[0].ring, [q for part in parts for q in part.ring.moduli])
    return Residues(ring, np.concatenate([part.words for part in parts], axis=-2))


def scale_limbs(a: Residues, constants: Sequence[int]) -> Residues:
    return a._pointwise(operator.mul, np.array(constants, object)[:, np.newaxis])


def offset(a: Residues, term: int) -> Residues:
    return a._pointwise(operator.add, term)


def crt_sum(a: Residues, *, balanced: bool = False) -> Integers:
    """S(a), the sum over i of [a (Q/q_i)^-1]_(q_i) Q/q_i."""
    product = math.prod(a.ring.moduli)
    total = np.zeros(a.words[..., 0, :].shape, object)
    for i, q in enumerate(a.ring.moduli):
        term = a.words[..., i, :].astype(object) * pow(product // q, -1, q) % q
        total += (centred(term, q) if balanced else term) * (product // q)
    return total


def residues(values: Integers, ring: rs.Ring, moduli: Sequence[int]) -> Residues:
    """Coefficients of any size, in a ring like this one but for its moduli."""
    words = np.stack([(values % q).astype(np.uint64) for q in moduli], axis=-2)
    return Residues(_over(ring.coeff, moduli), words)


def centred(values: Integers, m: int) -> Integers:
    """The remainders in [-m/2, m/2)."""
    remainders: Integers = (values + m // 2) % m - m // 2
    return remainders


def fast_convert_basis(a: Residues, moduli: Sequence[int], *, balanced: bool = False) -> Residues:
    return residues(crt_sum(a, balanced=balanced), a.ring, moduli)


def centred_convert_basis(a: Residues, moduli: Sequence[int]) -> Residues:
    half = math.prod(a.ring.moduli) // 2
    return residues(crt_sum(offset(a, half)) - half, a.ring, moduli)


def exact_convert_basis(a: Residues, moduli: Sequence[int]) -> Residues:
    """The formula of Shenoy and Kumaresan, which also says what happens to values too large."""
    *others, m = a.ring.moduli
    u, product = crt_sum(take_limbs(a, 0, -1)), math.prod(others)
    overflow = centred((u - a.words[..., -1, :].astype(object)) * pow(product, -1, m), m)
    return residues(u - overflow * product, a.ring, moduli)


def convert_to_multiple(
    a: Residues, moduli: Sequence[int], m: int, *, centred: bool = False
) -> Residues:
    total, product, shift = crt_sum(a), math.prod(a.ring.moduli), m // 2 if centred else 0
    count = (-total * pow(product, -1, m) + shift) % m - shift
    return residues(total + count * product, a.ring, moduli)


def remainder(a: Residues, moduli: Sequence[int], factor: int, term: int, m: int) -> Residues:
    return residues((crt_sum(a) * factor + term) % m, a.ring, moduli)


def raise_digits(
    a: Residues, moduli: Sequence[int], size: int, *, balanced: bool = False
) -> Residues:
    digits = (take_limbs(a, first, first + size) for first in range(0, len(a.ring.moduli), size))
    return stack(
        [fast_convert_basis(digit, moduli, balanced=balanced) for digit in digits], axis=-3
    )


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


def _reduce(ring: rs.Ring, exact: Integers) -> Residues:
    moduli = np.array(ring.moduli, object)[:, np.newaxis]
    return Residues(ring, (exact % moduli).astype(np.uint64))


def _over(ring: rs.Ring, moduli: Sequence[int]) -> rs.Ring:
    assert ring.roots is None, "the oracle moves limbs only between rings with the smallest roots"
    result = rs.Ring(ring.n, moduli, cyclic=ring.cyclic)
    return result.eval if ring.form == "eval" else result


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
