"""Cuts a matrix into diagonals, for a product by baby steps and giant steps.

With rot_k moving the slots k places left, and k = g + b,

    M x = sum over k of diagonal_k rot_k(x) = sum over g of rot_g(sum over b of d_gb rot_b(x)),

where d_gb = rot_-g(diagonal_k). See Halevi and Shoup, "Faster Homomorphic Linear Transformations
in HElib".
"""

import numpy as np

from ringsmith._base.errors import CompileError
from ringsmith._he.graph import Constant, Diagonals
from ringsmith._he.recording import Value
from ringsmith._he.slots import Slots, TooFewSlotsError
from ringsmith._he.types import Context, require_slots

# The work of a giant step and of a product by a diagonal, in baby steps, which share a ModUp.
_GIANT_COST = 2.0
_PRODUCT_COST = 0.05


def block_size(context: Context, extent: int) -> int:
    """The least power of two that holds this many slots."""
    if extent > context.n // 2:
        raise TooFewSlotsError(
            f"{extent} values do not fit the {context.n // 2} slots that rotate together "
            f"under N = {context.n}; raise n"
        )
    return 1 << (extent - 1).bit_length()


def product(matrix: Slots, x: Value, stated_block: int | None) -> Value:
    """The product of the matrix with each block of slots."""
    context = x.recorder.context
    found = diagonals(context, matrix, stated_block)
    if found.babies == found.giants == (0,):
        return x * np.resize(found.values, context.slots)
    return x.then("matrix", found)


def diagonals(context: Context, matrix: Slots, stated_block: int | None = None) -> Diagonals:
    """The diagonals for a product with each block of slots, but for those that are all zeros."""
    require_slots(context)
    block = stated_block or block_size(context, max(matrix.shape))
    if max(matrix.shape) > block:
        raise CompileError(
            f"a matrix of shape {list(matrix.shape)} does not fit blocks of {block} slots"
        )
    rows, columns = np.nonzero(matrix)
    offsets = columns - rows
    if block == context.n // 2:
        offsets %= block  # A block that is a whole row wraps around, so diagonals pair up.
    present = np.unique(offsets) if len(offsets) else np.zeros(1, int)
    stride = min(range(1, min(block, 4 * len(present)) + 1), key=lambda s: _cost(present, s))
    babies, giants = _steps(present, stride)

    baby, giant = offsets % stride, offsets - offsets % stride
    values = np.zeros((len(giants), len(babies), block), matrix.dtype)
    places = np.searchsorted(giants, giant), np.searchsorted(babies, baby), (rows + giant) % block
    values[places] = matrix[rows, columns]
    return Diagonals(tuple(babies), tuple(giants), Constant.of(values), stated_block is not None)


def _steps(offsets: Slots, stride: int) -> tuple[list[int], list[int]]:
    babies = offsets % stride
    return np.unique(babies).tolist(), np.unique(offsets - babies).tolist()


def _cost(offsets: Slots, stride: int) -> float:
    babies, giants = _steps(offsets, stride)
    rotations = np.count_nonzero(babies) + _GIANT_COST * np.count_nonzero(giants)
    return float(rotations + _PRODUCT_COST * len(babies) * len(giants))
