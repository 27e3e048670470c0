"""Turns what a user gives into an array with a number for each slot."""

from numbers import Real
from typing import Any

import numpy as np
import numpy.typing as npt

from ringsmith._base import locations
from ringsmith._base.errors import InputError
from ringsmith._he.types import Context, Type, require_slots

# float64 or complex128 in CKKS, and otherwise int64 in [0, t).
Slots = npt.NDArray[Any]


class TooFewSlotsError(InputError):
    """There are more values than slots, so only a larger N would help."""


def numbers(context: Context, values: object) -> Slots:
    """An array of any shape, in the type that the scheme computes with."""
    # Left to itself, NumPy turns some lists of wide integers into floats.
    exact = context.plain_modulus and isinstance(values, list | tuple)
    try:
        array = np.asarray(values, dtype=object if exact else None)
    except (TypeError, ValueError) as error:
        raise InputError(f"the values are not an array of numbers: {error}") from None
    if array.dtype.kind == "O":
        for item in array.flat:
            if not isinstance(item, Real | complex | np.number | np.bool_):
                raise InputError(f"the values must be numbers, not {type(item).__name__}")
    elif array.dtype.kind not in "biufc":
        raise InputError(f"the values must be numbers, not {type(values).__name__}")
    return _integers(array, context.plain_modulus) if context.plain_modulus else _floats(array)


def filled(context: Context, values: object) -> Slots:
    """One number goes into every slot, and a short list is followed by zeros."""
    require_slots(context)
    array = numbers(context, values)
    if array.ndim == 0:
        return np.full(context.slots, array)
    if context.plain_modulus and array.shape == (2, context.n // 2):
        array = array.ravel()
    if array.ndim > 1:
        raise InputError(
            f"the values must be a flat list, not of shape {list(array.shape)}; "
            "only the type tensor(shape) has axes"
        )
    if len(array) > context.slots:
        raise TooFewSlotsError(
            f"{len(array)} values do not fit the {context.slots} slots of N = {context.n}; "
            f"raise {'slots' if context.conventions.slots else 'n'}, or use several ciphertexts"
        )
    return np.pad(array, (0, context.slots - len(array)))


def given_for(kind: Type, values: object) -> Slots:
    """An argument's numbers. The float32 that is nearest to an interval's end stands for it."""
    array = numbers(kind.context, values)
    if kind.interval and (own := np.asarray(values)).dtype in (np.float16, np.float32):
        with np.errstate(over="ignore"):
            ends = np.array(kind.interval, own.dtype)
        return np.where(np.isin(own, ends), array.clip(*kind.interval), array)
    return array


def of_type(kind: Type, values: object) -> Slots:
    """The slots of an argument, all of which must lie in its type's interval."""
    given = given_for(kind, values)
    array = filled(kind.context, given)
    if kind.interval is None:
        return array
    low, high = kind.interval
    if (outside := (given.real < low) | (given.real > high) | (given.imag != 0)).any():
        raise InputError(
            f"the value {given[outside][0]:.9g} is outside the interval [{low:g}, {high:g}] of "
            "its type; clip the values, or compile the program for a wider interval"
        )
    if given.ndim and len(given) < len(array) and not low <= 0 <= high:
        array[len(given) :] = nearest = min(low, high, key=abs)
        locations.warn(
            f"0 is outside the interval [{low:g}, {high:g}], so the slots after the values "
            f"hold {nearest:g}, which a sum would include; give every slot a value"
        )
    return array


def one_period(values: Slots) -> Slots:
    """The shortest start of the last axis, whose length is a power of two, that repeats to it."""
    while (half := values.shape[-1] // 2) and np.array_equal(
        values[..., :half], values[..., half:]
    ):
        values = values[..., :half]
    return values


def _floats(array: Slots) -> Slots:
    imaginary = array.dtype.kind == "c" or (
        array.dtype.kind == "O" and any(map(np.iscomplexobj, array.flat))
    )
    try:
        floats = array.astype(np.complex128 if imaginary else np.float64)
    except OverflowError:
        raise InputError("the values must be finite, but one is too large for a float") from None
    if not np.isfinite(floats).all():
        raise InputError("the values must be finite, but one is infinite or not a number")
    return floats


def _integers(array: Slots, t: int) -> Slots:
    if array.dtype.kind in "biu" and array.dtype != np.uint64:
        words = array.astype(np.int64)
        if ((words >= -t) & (words < t)).all():  # which needs no division
            return np.asarray(words + (t & (words >> 63)))
    for item in array.flat:
        if np.iscomplexobj(item) or item % 1 != 0:
            raise InputError(f"BFV and BGV compute with integers, not {item}; CKKS has fractions")
    return np.array([int(item) % t for item in array.flat], np.int64).reshape(array.shape)
