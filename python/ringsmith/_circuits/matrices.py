"""Cuts a matrix into diagonals, for a product by baby steps and giant steps.

With rot_k moving the slots k places left, and k = g + b,

    M x = sum over k of diagonal_k rot_k(x) = sum over g of rot_g(sum over b of d_gb rot_b(x)),

where d_gb = rot_-g(diagonal_k). See Halevi and Shoup, "Faster Homomorphic Linear Transformations
in HElib".
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ringsmith._base import limits
from ringsmith._base.errors import CompileError
from ringsmith._circuits import steps
from ringsmith._circuits.steps import Offsets, Steps
from ringsmith._he import embedding, slots
from ringsmith._he.graph import Constant, Diagonals
from ringsmith._he.recording import Value
from ringsmith._he.slots import Slots, TooFewSlotsError
from ringsmith._he.types import Context, require_slots, row_length


@dataclass(frozen=True)
class Sparse:
    """A matrix by its nonzero entries, no two of which are in one place."""

    shape: tuple[int, ...]
    rows: Offsets
    columns: Offsets
    values: Slots


def block_size(context: Context, extent: int) -> int:
    """The least power of two that holds this many slots."""
    if extent > row_length(context):
        raise TooFewSlotsError(
            f"{extent} values do not fit the {row_length(context)} slots that rotate together "
            f"under N = {context.n}; raise n"
        )
    return 1 << (extent - 1).bit_length()


def product(matrix: Slots | Sparse, x: Value, stated_block: int | None) -> Value:
    """The product of the matrix with each block of slots."""
    context = x.recorder.context
    require_slots(context)
    block = stated_block or block_size(context, max(matrix.shape))
    if max(matrix.shape) > block:
        raise CompileError(
            f"a matrix of shape {list(matrix.shape)} does not fit blocks of {block} slots"
        )
    if isinstance(matrix, Sparse):
        rows, columns, values = matrix.rows, matrix.columns, matrix.values
    else:
        rows, columns = np.nonzero(matrix)
        values = matrix[rows, columns]
    offsets = columns - rows
    if block == row_length(context):
        offsets %= block  # A block that is a whole row wraps around, so diagonals pair up.
    present = np.unique(offsets) if len(offsets) else np.zeros(1, int)
    if isinstance(matrix, Sparse):
        chosen = steps.strided(present, row_length(context))
        _require_room(chosen, block)
    else:
        chosen = steps.consecutive(present, block)
    table = np.zeros((len(present), block), values.dtype)
    table[np.searchsorted(present, offsets), rows] = values
    found = _arranged(context, table, chosen)
    return _applied(replace(found, block=block, block_is_stated=stated_block is not None), x)


def by_diagonals(
    x: Value,
    diagonals: Mapping[int, Slots],
    *,
    generator: int | None = None,
    period: int | None = None,
    babies: int | None = None,
) -> Value:
    """In slot j, the sum over k of diagonals[k][j] x[j + k]. A short diagonal is repeated.

    generator: the g for which slot j is the value at root^(g^j), if it is not the context's.
    period: after which the slots of x repeat.
    babies: how many baby steps to take, in place of the cheapest count.
    """
    context = x.recorder.context
    found = of_diagonals(context, diagonals, generator=generator, period=period, babies=babies)
    return _applied(found, x)


def of_diagonals(
    context: Context,
    diagonals: Mapping[int, Slots],
    *,
    generator: int | None = None,
    period: int | None = None,
    babies: int | None = None,
    giant_cost: float = steps.GIANT_COST,
) -> Diagonals:
    """The matrix of `by_diagonals`."""
    period = period or row_length(context)
    given = [slots.numbers(context, diagonal) for diagonal in diagonals.values()]
    present, places = np.unique(np.array(list(diagonals)) % period, return_inverse=True)
    table = np.zeros((len(present), max(row.size for row in given)), np.result_type(*given))
    for place, row in zip(places, given, strict=True):
        table[place] += np.resize(row, table.shape[1])
    if context.plain_modulus:
        table %= context.plain_modulus
    chosen = steps.strided(present, period, babies, giant_cost)
    _require_room(chosen, table.shape[1])
    return _arranged(context, table, chosen, generator)


def _arranged(
    context: Context, table: Slots, chosen: Steps, generator: int | None = None
) -> Diagonals:
    """`table` has a row for each offset."""
    table = slots.one_period(table)
    babies = sorted(set(chosen.baby.tolist()), key=lambda step: (step != 0, step))  # 0 goes first.
    giants = sorted(set(chosen.giant.tolist()))
    values = np.zeros((len(giants), len(babies), table.shape[-1]), table.dtype)
    for diagonal, baby, giant in zip(table, chosen.baby, chosen.giant, strict=True):
        values[giants.index(giant), babies.index(baby)] = np.roll(diagonal, giant)
    own = context.conventions.generator
    if generator:
        values = embedding.reordered(values, context.n, generator, own)
    return Diagonals(tuple(babies), tuple(giants), Constant.of(values), generator or own)


def _applied(matrix: Diagonals, x: Value) -> Value:
    if matrix.babies == matrix.giants == (0,):
        return x * np.resize(matrix.values, x.recorder.context.slots)
    return x.then("matrix", matrix)


def _require_room(chosen: Steps, length: int) -> None:
    count = len(np.unique(chosen.baby)) * len(np.unique(chosen.giant))
    if count * length > limits.DIAGONAL_VALUES:
        raise CompileError(
            f"the matrix takes {count} diagonals of {length} values, and the limit is "
            f"{limits.DIAGONAL_VALUES // length}; order its rows and columns so that the entries "
            "lie on fewer diagonals, or write it as a product of sparser matrices"
        )
