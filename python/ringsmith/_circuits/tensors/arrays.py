"""NumPy's linear operations on a tensor, each as one more matrix, and its products."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from ringsmith._base import limits
from ringsmith._base.errors import CompileError
from ringsmith._circuits import functions
from ringsmith._circuits.tensors.affine import Affine, Matrix, matrix_of, selection
from ringsmith._circuits.tensors.layouts import Layout
from ringsmith._circuits.tensors.packed import Packed, Packer
from ringsmith._he.packing import Packing, Positions, Shape, checked_shape
from ringsmith._he.slots import Slots


class Array:
    """Its elements never change. Once its sums are in ciphertexts, later steps start from those."""

    def __init__(self, packer: Packer, affine: Affine) -> None:
        self.packer, self.affine = packer, affine
        self.shape = affine.shape

    @staticmethod
    def of(packer: Packer, packed: Packed, shape: Shape) -> Array:
        return Array(packer, Affine.of(packed, shape, packer.context.plain_modulus))

    @property
    def indices(self) -> Positions:
        """The number of each element. Whatever NumPy does to these, `taken` does to the tensor."""
        return np.arange(math.prod(self.shape)).reshape(self.shape)

    def taken(self, indices: Positions) -> Array:
        """A negative index gives a zero."""
        shape = checked_shape(np.shape(indices))
        return self.times(selection(np.asarray(indices), math.prod(self.shape)), shape)

    def broadcast(self, shape: Shape) -> Array:
        return self if shape == self.shape else self.taken(np.broadcast_to(self.indices, shape))

    def times(self, matrix: Matrix, shape: Shape) -> Array:
        found = self.affine.merged(matrix, shape)
        if found is None:
            packed([self])
            found = self.affine.times(matrix, shape)
        return Array(self.packer, found)

    def scaled(self, values: Slots) -> Array:
        x = self.broadcast(np.broadcast_shapes(self.shape, values.shape))
        matrix = matrix_of(values, x.indices, x.indices, (math.prod(x.shape),) * 2)
        return x.times(matrix, x.shape)

    def plus(self, other: Array | Slots) -> Array:
        shape = np.broadcast_shapes(self.shape, other.shape)
        ours = self.broadcast(shape).affine
        if isinstance(other, Array):
            return Array(self.packer, ours + other.broadcast(shape).affine)
        return Array(self.packer, ours.plus(np.broadcast_to(other, shape).ravel()))

    def summed(self, axes: Sequence[int]) -> Array:
        """The axes stay, with an extent of 1."""
        shape = tuple(1 if i in axes else extent for i, extent in enumerate(self.shape))
        rows = np.arange(math.prod(shape)).reshape(shape)
        return self.times(matrix_of(1, rows, self.indices, (rows.size, self.indices.size)), shape)

    def matrix_product(self, right: Array | Matrix) -> Array:
        """[..., i, k] times [..., k, j]. The matrix may be dense too."""
        if isinstance(right, Array):
            return _product_of_matrices(self, right)
        batch = np.broadcast_shapes(self.shape[:-2], right.shape[:-2])
        shape = checked_shape((*batch, self.shape[-2], right.shape[-1]))
        vectors = math.prod(shape[:-1])
        if sparse.issparse(right):
            _require_room(vectors * right.nnz)
            same = sparse.identity(vectors, np.int64)
            each = sparse.kron(same, right.T, "coo") if vectors > 1 else right.T
            return self.times(sparse.csr_array(each), shape)
        _require_room(vectors * math.prod(right.shape[-2:]))
        rows = np.arange(math.prod(shape)).reshape(shape)[..., np.newaxis, :]
        columns, values = self.indices[..., np.newaxis], right[..., np.newaxis, :, :]
        return self.times(matrix_of(values, rows, columns, (rows.size, columns.size)), shape)


def packed(arrays: Sequence[Array]) -> list[Packed]:
    """The tensors, broadcast to one shape and in one layout."""
    shape = np.broadcast_shapes(*(x.shape for x in arrays))
    distinct = {x: x.broadcast(shape) for x in arrays}
    found = arrays[0].packer.together([x.affine for x in distinct.values()])
    for x, own in zip(distinct.values(), found, strict=True):
        if x.affine.has_sums:
            x.affine = Affine.of(own, shape, x.affine.modulus)
    return [found[list(distinct).index(x)] for x in arrays]


def slot_by_slot(function: Callable[..., Packed], *arrays: Array) -> Array:
    shape = np.broadcast_shapes(*(x.shape for x in arrays))
    return Array.of(arrays[0].packer, function(*packed(arrays)), shape)


def product(a: Array, b: Array) -> Array:
    return slot_by_slot(a.packer.product, a, b)


def squared_size(a: Array) -> Array:
    """|a|^2 in CKKS."""

    def times_conjugate(x: Packed) -> Packed:
        values = [a.packer.encrypted(v).then("function", functions.CONJUGATE) for v in x.values]
        return a.packer.product(x, replace(x, values=values))

    return slot_by_slot(times_conjugate, a)


def joined(arrays: Sequence[Array], join: Callable[[list[Positions]], Positions]) -> Array:
    """`join` is NumPy's way to make one array of several."""
    starts = np.cumsum([0, *(math.prod(x.shape) for x in arrays)])
    whole = join([x.indices + start for x, start in zip(arrays, starts, strict=False)])
    first, *others = (
        x.taken(np.where(whole < stop, whole - start, -1))
        for x, start, stop in zip(arrays, starts, starts[1:], strict=False)
    )
    return Array(first.packer, sum((x.affine for x in others), first.affine))


def _product_of_matrices(a: Array, b: Array) -> Array:
    """The terms lie along a new first axis, so that their sum is mostly one of ciphertexts.

    If they fill several ciphertexts, both matrices are skewed first. Term s of element (i, j) is
    then that of k = s + i + j, and is a mere shift of each. See Jiang, Kim, Lauter and Song,
    "Secure Outsourced Matrix Computation and Application to Neural Networks".
    """
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    (rows, inner), columns = a.shape[-2:], b.shape[-1]
    a, b = a.broadcast((*batch, rows, inner)), b.broadcast((*batch, inner, columns))
    shape = checked_shape((inner, *batch, rows, columns))
    i, j, s = np.arange(rows)[:, np.newaxis], np.arange(columns), np.arange(inner)
    if min(rows, columns) > 1 and math.prod(shape) > a.packer.row:
        a = _row_major(a.taken(a.indices[..., i, (i + s) % inner]))
        b = _row_major(b.taken(b.indices[..., (s[:, np.newaxis] + j) % inner, j]))
        left = np.stack([a.indices[..., (k + j) % inner] for k in s])
        right = np.stack([b.indices[..., (k + i) % inner, j] for k in s])
    else:
        left = np.moveaxis(a.indices, -1, 0)[..., np.newaxis]
        right = np.moveaxis(b.indices, -2, 0)[..., np.newaxis, :]
    total = product(a.taken(left), b.taken(right)).summed([0])
    return total.taken(total.indices[0])


def _row_major(x: Array) -> Array:
    layout = Layout.of(Packing.row_major(x.shape, x.packer.row))
    return Array.of(x.packer, x.packer.into(layout, x.affine), x.shape)


def _require_room(entries: int) -> None:
    if entries > limits.DIAGONAL_VALUES:
        raise CompileError(
            f"this product has {entries} terms, and the limit is {limits.DIAGONAL_VALUES}; "
            "work on smaller parts of the tensor"
        )
