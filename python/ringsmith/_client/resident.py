"""Operands that serve many calls: keys, constants, and values that a caller keeps."""

from typing import Any, cast

import numpy as np

from ringsmith._base.words import Words
from ringsmith._poly.ring import Ring
from ringsmith._runtime import binding, cuda_streams, device_arrays
from ringsmith._runtime.bare_kernel import BareKernel, bundle_of
from ringsmith._runtime.device_arrays import DeviceArray, HostArray


class Resident:
    """Words that are uploaded to each device once, and stay there while this object lives."""

    def __init__(self, words: Words | DeviceArray) -> None:
        self.words = words
        self._copies: dict[tuple[int | None, np.dtype[Any]], DeviceArray] = {}
        if isinstance(words, DeviceArray):
            self._copies[words.gpu, words.dtype] = words

    def numpy(self) -> Words:
        """The words on the host. They are not copied if they are there already."""
        words = self.words
        return np.asarray(words.words if isinstance(words, HostArray) else words, np.uint64)

    def on(self, kernel: BareKernel, gpu: int) -> DeviceArray:
        place = gpu if bundle_of(kernel).needs_gpu else None, bundle_of(kernel).outputs[0].word
        if place not in self._copies:
            self._copies[place] = kernel.upload(self.numpy(), gpu=gpu)
            if place[0] is None:
                self.words = self._copies[place]  # One copy on the host is enough.
        return self._copies[place]


def zeros(ring: Ring) -> HostArray:
    """An array to fill with reduced residues, which a CPU kernel then reads in place."""
    operand = binding.Operand(ring.shape, np.dtype(np.uint64), ring.moduli)
    with binding.host_memory():
        array = cast("HostArray", device_arrays.new(operand, None, cuda_streams.DEFAULT))
    array.words.fill(0)
    return array
