"""Makes the dense arrays of words that the runtime takes."""

import numpy as np
import numpy.typing as npt

from ringsmith._errors import InputError
from ringsmith._runtime import Array, Operand


def convert(value: npt.ArrayLike, operand: Operand, name: str) -> Array:
    """Accept reduced residues of any integer type and layout. Copy only if they need it."""
    array = _integers(value, name)
    if array.shape != operand.shape:
        raise InputError(
            f"{name} has shape {list(array.shape)}, but the kernel takes {list(operand.shape)}"
        )
    # Converting would wrap values that are negative or too wide, so this cannot wait for it.
    negative = array.dtype.kind != "u" and array.min() < 0
    maxima = array.max(axis=(*range(array.ndim - 2), -1)).tolist()
    if negative or any(top >= q for top, q in zip(maxima, operand.moduli, strict=True)):
        raise InputError(f"{name} has an unreduced residue: {_first_unreduced(array, operand)}")
    return np.require(array, operand.word, ["C", "A", "E"])


def random(operand: Operand, generator: np.random.Generator) -> Array:
    """Uniform residues, for timing. They are not fit for keys."""
    array = np.empty(operand.shape, operand.word)
    for limb, q in enumerate(operand.moduli):
        residues = array[..., limb, :]
        residues[...] = generator.integers(q, size=residues.shape, dtype=np.uint64)
    return array


def largest(operand: Operand) -> Array:
    """Every residue is q - 1, where lazy arithmetic comes closest to overflowing."""
    column = np.array([[q - 1] for q in operand.moduli], operand.word)
    return np.broadcast_to(column, operand.shape).copy()


def _integers(value: npt.ArrayLike, name: str) -> npt.NDArray[np.integer]:
    try:
        # Left to itself, NumPy turns some lists of wide integers into floats.
        array = np.asarray(value, dtype=object if isinstance(value, list | tuple) else None)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not an array: {error}") from None
    if array.dtype.kind == "O":
        for item in array.flat:
            if not isinstance(item, int | np.integer):
                raise InputError(f"{name} must hold integers, not {type(item).__name__}")
    elif array.dtype.kind not in "iu":
        raise InputError(f"{name} must hold integers, not {array.dtype.name}")
    return array


def _first_unreduced(array: npt.NDArray[np.integer], operand: Operand) -> str:
    for *leading, limb in np.ndindex(array.shape[:-1]):
        q = operand.moduli[limb]
        for position, residue in enumerate(array[(*leading, limb)].tolist()):
            if not 0 <= residue < q:
                return f"{residue} at {[*leading, limb, position]} is not in [0, {q})"
    return "it changed while it was read"
