"""A tensor as a constant plus sparse matrices times tensors that are already in ciphertexts.

Every linear step, be it a slice, a sum or a convolution, multiplies those matrices by one more. So
any run of them takes one level, and nothing is recorded until a product or a result needs slots.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ringsmith._he.packing import Positions, Shape
from ringsmith._he.slots import Slots
from ringsmith._schemes import host_arithmetic

Matrix = Any  # a scipy.sparse.csr_array

_DIGIT_BITS = 18  # A sum of 2^27 products of two such digits fits 64 bits.
# Two steps stay apart if their product is much denser than both, unless it is this narrow.
_DENSER, _NARROW = 4, 64
_MOST_PRODUCTS = 1 << 28


@dataclass(frozen=True, eq=False)
class Affine:
    """The rows of the matrices are the elements, in row-major order."""

    shape: Shape
    terms: Mapping[Hashable, Matrix]  # by the source whose elements are the columns
    constant: Slots  # of each element
    modulus: int  # the plain modulus, or 0 in CKKS

    @staticmethod
    def of(source: Hashable, shape: Shape, modulus: int) -> Affine:
        count, dtype = math.prod(shape), np.int64 if modulus else np.float64
        same = selection(np.arange(count), count).astype(dtype)
        return Affine(shape, {source: same}, np.zeros(count, dtype), modulus)

    def times(self, matrix: Matrix, shape: Shape) -> Affine:
        products = {x: _product(matrix, own, self.modulus) for x, own in self.terms.items()}
        constant = _product(matrix, sparse.csr_array(self.constant[:, np.newaxis]), self.modulus)
        return Affine(shape, _nonzero(products), constant.toarray().ravel(), self.modulus)

    @property
    def has_sums(self) -> bool:
        return bool(self._lengths.max() > 1)

    def merged(self, matrix: Matrix, shape: Shape) -> Affine | None:
        """`times`, unless that would cost more than the level that it saves."""
        if not self.has_sums:
            return self.times(matrix, shape)
        allowed = _DENSER * (matrix.nnz + int(self._lengths.sum()))
        if self._lengths[matrix.indices].sum() > min(_NARROW * allowed, _MOST_PRODUCTS):
            return None
        found = self.times(matrix, shape)
        wide = sum(own.nnz for own in found.terms.values() if min(own.shape) > _NARROW)
        return found if wide <= allowed else None

    @functools.cached_property
    def _lengths(self) -> Positions:
        """How many terms each element has."""
        none = np.zeros(len(self.constant), np.int64)
        return sum((np.diff(own.indptr) for own in self.terms.values()), none)

    def __add__(self, other: Affine) -> Affine:
        terms = dict(self.terms)
        for source, own in other.terms.items():
            terms[source] = _reduced(terms[source] + own, self.modulus) if source in terms else own
        return Affine(self.shape, _nonzero(terms), self.plus(other.constant).constant, self.modulus)

    def plus(self, values: Slots) -> Affine:
        total = self.constant + values
        constant = total % self.modulus if self.modulus else total
        return Affine(self.shape, self.terms, constant, self.modulus)


def matrix_of(values: Any, rows: Positions, columns: Positions, shape: Shape) -> Matrix:  # noqa: ANN401
    """The three arrays broadcast."""
    values, rows, columns = (x.ravel() for x in np.broadcast_arrays(values, rows, columns))
    kept = values != 0
    return sparse.csr_array((values[kept], (rows[kept], columns[kept])), shape=shape)


def selection(indices: Positions, count: int) -> Matrix:
    """Row i takes element indices[i] of that many, or nothing if the index is negative."""
    flat = indices.ravel()
    return matrix_of((flat >= 0).astype(np.int64), np.arange(flat.size), flat, (flat.size, count))


def _product(a: Matrix, b: Matrix, modulus: int) -> Matrix:
    if not modulus:
        return a @ b
    total = sparse.csr_array((a.shape[0], b.shape[1]), dtype=np.int64)
    for i, x in enumerate(_digits(a)):
        for j, y in enumerate(_digits(b)):
            part, weight = x @ y, 1 << _DIGIT_BITS * (i + j)
            words = host_arithmetic.multiply(part.data.view(np.uint64), weight, modulus)
            part.data = words.view(np.int64)
            total = _reduced(total + part, modulus)
    return total


def _digits(matrix: Matrix) -> list[Matrix]:
    shifts = range(0, int(matrix.data.max(initial=0)).bit_length(), _DIGIT_BITS)
    digits = ((matrix.data >> shift) % (1 << _DIGIT_BITS) for shift in shifts)
    return [sparse.csr_array((x, matrix.indices, matrix.indptr), matrix.shape) for x in digits]


def _reduced(matrix: Matrix, modulus: int) -> Matrix:
    if modulus:
        matrix.data %= modulus
        matrix.eliminate_zeros()
    return matrix


def _nonzero(terms: Mapping[Hashable, Matrix]) -> dict[Hashable, Matrix]:
    return {source: matrix for source, matrix in terms.items() if matrix.nnz}
