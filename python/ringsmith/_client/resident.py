"""Operands that serve many calls: keys, constants, and values that a caller keeps."""

from typing import Any, cast

import numpy as np

from ringsmith._base.words import Words
from ringsmith._he.types import Context, has_narrow_words
from ringsmith._poly.ring import Ring
from ringsmith._runtime import binding, cuda_streams, device_arrays
from ringsmith._runtime.bare_kernel import BareKernel, bundle_of
from ringsmith._runtime.binding import Array
from ringsmith._runtime.device_arrays import DeviceArray, HostArray


class Resident:
    """Words that are uploaded to each device once, and stay there while this object lives."""

    def __init__(self, words: Words | DeviceArray) -> None:
        self.words = words
        self._copies: dict[tuple[int | None, np.dtype[Any]], DeviceArray] = {}
        if isinstance(words, DeviceArray):
            self._copies[words.gpu, words.dtype] = words

    def numpy(self) -> Words:
        """The words on the host. They are not copied if they are there already, in 64 bits."""
        return np.asarray(self.on_host(), np.uint64)

    def on_host(self) -> Array:
        """The same, in the words that they have."""
        return np.asarray(self.words.words if isinstance(self.words, HostArray) else self.words)

    def on(self, kernel: BareKernel, gpu: int) -> DeviceArray:
        place = gpu if bundle_of(kernel).needs_gpu else None, bundle_of(kernel).outputs[0].word
        if place not in self._copies:
            self._copies[place] = kernel.upload(self.on_host(), gpu=gpu)
            if place[0] is None:
                self.words = self._copies[place]  # One copy on the host is enough.
        return self._copies[place]


def word_of(context: Context) -> np.dtype[Any]:
    """The word in which the context's keys are held, and its files are written."""
    return np.dtype("<u4" if has_narrow_words(context) else "<u8")


def zeros(ring: Ring, word: np.dtype[Any]) -> HostArray:
    """An array to fill with reduced residues, which a CPU kernel then reads in place."""
    operand = binding.Operand(ring.shape, word, ring.moduli)
    with binding.host_memory():
        array = cast("HostArray", device_arrays.new(operand, None, cuda_streams.DEFAULT))
    array.words.fill(0)
    return array
