"""Makes the dense arrays of words that the runtime takes."""

import math
from collections.abc import Sequence
from typing import Any, TypeGuard, cast

import numpy as np
import numpy.typing as npt

from ringsmith._base import limits
from ringsmith._base.errors import InputError, ParameterError
from ringsmith._poly.ring import integers
from ringsmith._runtime import integer_words
from ringsmith._runtime.binding import Array, Operand
from ringsmith._runtime.device_arrays import DeviceArray, bounds_of


def convert(value: npt.ArrayLike, operand: Operand, name: str) -> Array:
    """Accept reduced residues of any integer type and layout. Copy only if they need it."""
    array = _integers(value, name)
    _check_shape(array.shape, operand, name)
    if operand.integers:
        return integer_words.convert(array, operand.integers, name)
    # Converting would wrap values that are negative or too wide, so this cannot wait for it.
    negative = array.dtype.kind != "u" and array.min() < 0
    if negative or not _are_reduced(_bounds(array), operand):
        raise InputError(f"{name} has an unreduced residue: {_first_unreduced(array, operand)}")
    return np.require(array, operand.word, ["C", "A", "E"])


def needs_no_conversion(value: object, operand: Operand) -> TypeGuard[Array]:
    return (
        type(value) is np.ndarray
        and (value.shape, value.dtype) == (operand.shape, operand.word)
        and value.flags.c_contiguous
        and value.flags.aligned
    )


def accept(array: DeviceArray, operand: Operand, name: str) -> DeviceArray:
    """Check all that is known of an array without reading it."""
    _check_shape(array.shape, operand, name)
    if array.dtype != operand.word:
        raise InputError(
            f"{name} is on the device in words of {8 * array.dtype.itemsize} bits, "
            f"but the kernel takes {8 * operand.word.itemsize}"
        )
    bounds = bounds_of(array)
    if operand.moduli and bounds and not _are_reduced(bounds, operand):
        raise InputError(
            f"{name} may have an unreduced residue: its limbs are below {list(bounds)}, "
            f"but the kernel's moduli are {list(operand.moduli)}"
        )
    return array


def words(value: npt.ArrayLike, like: Operand) -> tuple[Array, list[int]]:
    """Dense words for an operand that is not known yet, and a bound on those of each limb."""
    array, word = _integers(value, "the array"), like.word
    if like.integers:
        return integer_words.as_words(array, "the array", signed=True), []
    if array.ndim < 2 or array.size == 0:
        raise InputError(
            f"an operand has limbs and coefficients, not the shape {list(array.shape)}"
        )
    bounds = _bounds(array)
    if (array.dtype.kind != "u" and array.min() < 0) or max(bounds) > 1 << 8 * word.itemsize:
        raise InputError(f"the array holds a value that is not a {word.name}")
    return np.require(array, word, ["C", "A", "E"]), bounds


def shape(extents: Sequence[int]) -> tuple[int, ...]:
    checked = integers(extents, "a shape")
    if min(checked, default=0) < 1 or math.prod(checked) > limits.RESIDUES:
        raise ParameterError(f"an array has 1 to {limits.RESIDUES} words, not the shape {checked}")
    return checked


def random(operand: Operand, generator: np.random.Generator) -> Array:
    """Uniform residues, for timing. They are not fit for keys."""
    if operand.integers:
        return integer_words.random(operand.shape, operand.integers, generator)
    array = np.empty(operand.shape, operand.word)
    for limb, q in enumerate(operand.moduli):
        residues = array[..., limb, :]
        residues[...] = generator.integers(q, size=residues.shape, dtype=np.uint64)
    return array


def largest(operand: Operand) -> Array:
    """Every residue is q - 1, where lazy arithmetic comes closest to overflowing."""
    if operand.integers:
        return integer_words.filled(operand.shape, operand.integers[-1])
    column = np.array([[q - 1] for q in operand.moduli], operand.word)
    return np.broadcast_to(column, operand.shape).copy()


def _check_shape(shape: tuple[int, ...], operand: Operand, name: str) -> None:
    if shape != operand.shape:
        raise InputError(
            f"{name} has shape {list(shape)}, but the kernel takes {list(operand.shape)}"
        )


def _bounds(array: npt.NDArray[np.integer]) -> list[int]:
    return [int(top) + 1 for top in array.max(axis=(*range(array.ndim - 2), -1)).tolist()]


def _are_reduced(bounds: Sequence[int], operand: Operand) -> bool:
    return all(bound <= q for bound, q in zip(bounds, operand.moduli, strict=True))


def _integers(value: npt.ArrayLike, name: str) -> npt.NDArray[np.integer]:
    try:
        if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
            value = np.from_dlpack(cast("Any", value))
        # Left to itself, NumPy turns some lists of wide integers into floats.
        array = np.asarray(value, dtype=object if isinstance(value, list | tuple) else None)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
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
