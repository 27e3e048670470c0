"""Takes SciPy's sparse matrices, without importing SciPy."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ringsmith._circuits.matrices import Sparse
from ringsmith._he.slots import Slots


def is_sparse(item: object) -> bool:
    module = sys.modules.get("scipy.sparse")
    return module is not None and bool(module.issparse(item))


def entries(matrix: Any, numbers: Callable[[object], Slots]) -> Sparse:  # noqa: ANN401
    """`numbers` puts values in the type that the scheme computes with."""
    summed = matrix.tocoo(copy=True)
    summed.sum_duplicates()
    values = numbers(summed.data)
    kept = values != 0
    rows, columns = (index[kept].astype(np.int64) for index in (summed.row, summed.col))
    return Sparse(summed.shape, rows, columns, values[kept])


def is_asking_for_array() -> bool:
    """Whether SciPy has called the `__array__` that calls this.

    In `matrix @ x`, it leaves the product to x only if NumPy makes an array of one object of x.
    """
    caller = inspect.stack(context=0)[2].frame
    return str(caller.f_globals.get("__name__")).startswith("scipy.sparse.")
