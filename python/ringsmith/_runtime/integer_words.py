"""Checks and makes the words of a kernel's operands of integers."""

import numpy as np
import numpy.typing as npt

from ringsmith._base.errors import InputError
from ringsmith._base.words import Words

_WORD = 1 << 64


def convert(array: npt.NDArray[np.integer], allowed: range, name: str) -> Words:
    """Accept words of any integer type and layout, if each integer is in range."""
    signed = allowed.start < 0
    words = as_words(array, name, signed=signed)
    top = words[..., -1:]
    if signed:
        # Raising by half the range makes the last word unsigned.
        half = allowed.stop >> 64 * (words.shape[-1] - 1)
        strays = (top + np.uint64(half) > np.uint64(2 * half - 1))[..., 0]
    else:
        strays = _exceed(words, allowed[-1])
    if strays.any():
        index = np.argwhere(strays)[0].tolist()
        limit = "the modulus" if allowed.stop.bit_count() > 1 else f"2^{allowed[-1].bit_length()}"
        raise InputError(
            f"{name} is not reduced: the integer{f' at {index}' if index else ''} is not "
            + (f"in [-{limit}, {limit})" if signed else f"below {limit}")
        )
    return words


def as_words(array: npt.NDArray[np.integer], name: str, *, signed: bool) -> Words:
    """A word of a signed integer may be given as a negative number."""
    if array.size == 0 or array.ndim == 0:
        raise InputError(f"{name} has no words")
    if array.dtype.kind != "u":
        if array.min() < (-_WORD // 2 if signed else 0) or array.max() >= _WORD:
            raise InputError(f"{name} holds a value that is not a 64-bit word")
        if array.dtype.kind == "O":
            array = np.frompyfunc(lambda word: int(word) % _WORD, 1, 1)(array)
    return np.require(array, np.uint64, ["C", "A", "E"])


def random(shape: tuple[int, ...], allowed: range, generator: np.random.Generator) -> Words:
    """Integers in range, for timing. They are not uniform."""
    words = generator.integers(_WORD, size=shape, dtype=np.uint64)
    largest = filled(shape[-1:], allowed[-1])
    words[..., -1] = generator.integers(
        largest[-1], size=shape[:-1], dtype=np.uint64, endpoint=True
    )
    return np.where(_exceed(words, allowed[-1])[..., np.newaxis], largest, words)


def filled(shape: tuple[int, ...], value: int) -> Words:
    one = np.frombuffer(value.to_bytes(8 * shape[-1], "little"), np.uint64)
    return np.broadcast_to(one, shape).copy()


def _exceed(words: Words, largest: int) -> npt.NDArray[np.bool_]:
    """The highest word that differs decides, and below 2^k - 1 only the last can."""
    limit = filled(words.shape[-1:], largest)
    if largest & (largest + 1) == 0:
        return np.asarray(words[..., -1] > limit[-1])
    position = (words != limit)[..., ::-1].argmax(axis=-1)[..., np.newaxis]
    return np.take_along_axis((words > limit)[..., ::-1], position, axis=-1)[..., 0]
