"""The type of an array of integers, and the words that hold one."""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass
from typing import Any, SupportsIndex

import numpy as np
import numpy.typing as npt

from ringsmith._base import pickling
from ringsmith._base.capabilities import LIMITS
from ringsmith._base.errors import InputError, ParameterError
from ringsmith._base.words import Words
from ringsmith._poly.ring import integers
from ringsmith._runtime.bare_kernel import BareKernel, bundle_of
from ringsmith._wide.widths import Width

MAX_BITS = LIMITS["max_integer_bits"]
MAX_AXES = LIMITS["max_integer_rank"]
MAX_WORDS = LIMITS["max_integer_words"]

_PICKLED = ("bits", "signed", "below", "axes")


@dataclass(frozen=True, init=False, repr=False)
class Integers:
    """The type of an integer of `bits` bits, or of one in [0, below). `array` adds axes.

    An operand holds each integer as the fewest 64-bit words, from the lowest up, along a last axis.
    A signed one is in two's complement.
    """

    bits: int
    signed: bool
    below: int | None
    axes: tuple[int, ...]

    def __init__(
        self,
        bits: SupportsIndex | None = None,
        *,
        signed: bool = False,
        below: SupportsIndex | None = None,
    ) -> None:
        if (bits is None) == (below is None) or (signed and below is not None):
            raise ParameterError("give an integer's bits and whether it is signed, or only `below`")
        limit = None if below is None else number(below, "below", least=2)
        width = (limit - 1).bit_length() if limit else number(bits, "bits", least=1)
        if width > MAX_BITS:
            raise ParameterError(f"an integer has at most {MAX_BITS} bits, not {width}")
        # The bits alone say all of a power of two.
        limit = None if limit == 1 << width else limit
        vars(self).update(bits=width, signed=bool(signed), below=limit, axes=())

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of an operand of this type: the axes, and then the words of an integer."""
        return (*self.axes, -(-self.bits // 64))

    def array(self, *extents: SupportsIndex) -> Integers:
        """An array of this type: the new axes go in front of any that it has."""
        axes = integers(extents, "the extents of an array") + self.axes
        if any(extent < 1 for extent in axes):
            raise ParameterError(f"an axis must have an extent of at least 1, not {min(axes)}")
        if len(axes) > MAX_AXES:
            raise ParameterError(f"an array has at most {MAX_AXES} axes, not {len(axes)}")
        array = with_axes(self, axes)
        if math.prod(array.shape) > MAX_WORDS:
            raise ParameterError(f"an array of integers holds at most {MAX_WORDS} words")
        return array

    def pack(self, values: object) -> Words:
        """An operand of this type, from an integer or from nested lists or an array of them."""
        array = np.array(values, dtype=object)
        if array.shape != self.axes:
            raise InputError(f"the integers have shape {list(array.shape)}, not {list(self.axes)}")
        try:
            numbers = list(map(operator.index, array.flat))
        except TypeError as error:
            raise InputError(f"only integers can be packed: {error}") from None
        self._require_range(numbers)
        size = 8 * self.shape[-1]
        data = bytearray().join(x.to_bytes(size, "little", signed=self.signed) for x in numbers)
        return np.frombuffer(data, np.uint64).reshape(self.shape)

    def unpack(self, words: npt.ArrayLike) -> Any:  # noqa: ANN401
        """The integer of this type's range, or the nested lists of them, in words with any axes."""
        array = np.asarray(words)
        if array.dtype != np.uint64 or array.ndim == 0 or array.size == 0:
            raise InputError("integers are unpacked from an array of uint64, with words last")
        rows = array.reshape(-1, array.shape[-1])
        numbers = [int.from_bytes(row.tobytes(), "little", signed=self.signed) for row in rows]
        self._require_range(numbers, "; a kernel's result has its own, Integers.of_result(kernel)")
        return np.array(numbers, dtype=object).reshape(array.shape[:-1]).tolist()

    @staticmethod
    def of_result(kernel: BareKernel, index: SupportsIndex = 0) -> Integers:
        """The type of one of a kernel's results."""
        if not isinstance(kernel, BareKernel):
            raise ParameterError(f"of_result takes a kernel, not {type(kernel).__name__}")
        outputs = bundle_of(kernel).outputs
        output = outputs[number(index, "a result's index", least=0, most=len(outputs) - 1)]
        if output.integers is None:
            raise ParameterError("the kernel's results are residues, not integers")
        ends = output.integers[0], output.integers[-1]
        return of_width(Width.holding(ends), output.shape[:-1])

    def _require_range(self, numbers: list[int], advice: str = "") -> None:
        if min(numbers) not in range_of(self) or max(numbers) not in range_of(self):
            raise InputError(f"an integer is outside the range of {with_axes(self, ())!r}{advice}")

    def __getstate__(self) -> pickling.State:
        return pickling.stamped(**{name: getattr(self, name) for name in _PICKLED})

    def __setstate__(self, state: pickling.State) -> None:
        vars(self).update(pickling.fields(state, *_PICKLED))

    def __repr__(self) -> str:
        text = f"Integers({self.bits}{', signed=True' if self.signed else ''})"
        if self.below:
            text = f"Integers(below={self.below if self.bits <= 1024 else f'<{self.bits} bits>'})"
        return text + (f".array({', '.join(map(str, self.axes))})" if self.axes else "")


def of_width(width: Width, axes: tuple[int, ...]) -> Integers:
    return Integers(width.bits, signed=width.signed).array(*axes)


def width_of(kind: Integers) -> Width:
    return Width(kind.bits - kind.signed, kind.signed)


def range_of(kind: Integers) -> range:
    top = 1 << width_of(kind).magnitude
    return range(-top if kind.signed else 0, kind.below or top)


def with_axes(kind: Integers, axes: tuple[int, ...]) -> Integers:
    """The same integers along other axes, whose size is not checked."""
    array = object.__new__(type(kind))
    vars(array).update(vars(kind), axes=axes)
    return array


def number(value: object, name: str, *, least: int, most: int | None = None) -> int:
    """Check a parameter that is one integer."""
    if not isinstance(value, SupportsIndex):
        raise ParameterError(f"{name} must be an integer, not {value!r}")
    given = operator.index(value)
    if given < least or (most is not None and given > most):
        allowed = f"at least {least}" if most is None else f"from {least} to {most}"
        shown = given if given.bit_length() <= 64 else f"a number of {given.bit_length()} bits"
        raise ParameterError(f"{name} must be {allowed}, not {shown}")
    return given
