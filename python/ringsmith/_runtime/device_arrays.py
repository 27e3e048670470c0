"""Arrays that stay where kernels run."""

from __future__ import annotations

import ctypes
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import numpy.typing as npt

from ringsmith._runtime import binding, cuda, cuda_streams, dlpack
from ringsmith._runtime.binding import Array, Operand
from ringsmith._runtime.cuda_streams import Stream

_CACHE_LINE_BYTES = 64


class DeviceArray(ABC):
    """Words on a GPU, or on the host for the CPU and the emulator. They never change.

    `Kernel.upload` and calls make these. Other libraries take them with their `from_dlpack`.
    """

    gpu: int | None  # the ordinal, or None on the host
    _address: int

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.shape = shape
        self.dtype = dtype
        self.nbytes = math.prod(shape) * dtype.itemsize
        self._bounds: Sequence[int] | None = None

    @abstractmethod
    def numpy(self) -> Array:
        """Wait for the words, and copy them to a new array on the host."""

    @abstractmethod
    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object: ...

    def __dlpack_device__(self) -> tuple[int, int]:
        return (dlpack.HOST, 0) if self.gpu is None else (dlpack.CUDA, self.gpu)

    def __array__(self, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a DeviceArray reaches NumPy only as a copy")
        return np.asarray(self.numpy(), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        """An address means nothing to another process, so a pickle holds a NumPy array."""
        return np.asarray, (self.numpy(),)

    def __repr__(self) -> str:
        return f"<DeviceArray {list(self.shape)} of {self.dtype} on {place(self.gpu)}>"


class HostArray(DeviceArray):
    gpu = None

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        super().__init__(shape, dtype)
        room = np.empty(self.nbytes + _CACHE_LINE_BYTES, np.uint8)
        skip = -room.ctypes.data % _CACHE_LINE_BYTES
        self.words = room[skip : skip + self.nbytes].view(dtype).reshape(shape)
        self._address = self.words.ctypes.data

    def numpy(self) -> Array:
        with binding.host_memory():
            return self.words.copy()

    def __dlpack__(self, **options: Any) -> object:  # noqa: ANN401
        return self.words.__dlpack__(**options)


class GpuArray(DeviceArray):
    """The words are complete for later work on `stream`, and for whoever waits for `ready`."""

    gpu: int

    def __init__(
        self,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        device: cuda.Gpu,
        stream: Stream,
        loan: dlpack.Loan | None = None,
    ) -> None:
        super().__init__(shape, dtype)
        self.gpu, self._device, self.stream = device.ordinal, device, stream
        self.memory = loan or device.allocate(self.nbytes, stream)
        self._address = self.memory.address
        self.ready: cuda.Event | None = None

    def numpy(self) -> Array:
        with binding.host_memory():
            words = np.empty(self.shape, self.dtype)
        with self._device as device:
            self.make_wait(self.gpu, self.stream)
            device.copy(words.ctypes.data, self._address, self.nbytes, self.stream)
            device.finish(self.stream)
        return words

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if dl_device == (dlpack.HOST, 0) and copy is not False:
            return self.numpy().__dlpack__()
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError(f"a DeviceArray is lent in place, on GPU {self.gpu}")
        theirs = None if stream == -1 else cuda_streams.of(stream or 0)  # -1: they see to the order
        if theirs:
            with self._device:
                self.make_wait(self.gpu, theirs)
        if theirs != self.stream and isinstance(self.memory, cuda.Memory):
            # The borrower may give it back while work that we cannot see still reads it.
            self.memory.is_reusable = False
        return dlpack.lend(self, self._address, self.shape, self.dtype, self.gpu)

    def make_wait(self, gpu: int | None, stream: Stream) -> None:
        """Make a stream of the current context wait for the words."""
        if self.ready and ((gpu, stream) != (self.gpu, self.stream) or stream.thread):
            self._device.order(self.ready, stream)


def address_of(array: DeviceArray) -> int:
    return array._address  # noqa: SLF001


def bounds_of(array: DeviceArray) -> Sequence[int] | None:
    """For each limb, a number above all its words. None for another library's array."""
    return array._bounds  # noqa: SLF001


def _bounded(array: DeviceArray, bounds: Sequence[int] | None) -> DeviceArray:
    array._bounds = bounds  # noqa: SLF001
    return array


def place(gpu: int | None) -> str:
    return "the host" if gpu is None else f"GPU {gpu}"


def new(operand: Operand, gpu: int | None, stream: Stream) -> DeviceArray:
    """Room for a kernel's result. A GPU's context must be current."""
    array: DeviceArray
    if gpu is None:
        array = HostArray(operand.shape, operand.word)
    else:
        array = GpuArray(operand.shape, operand.word, cuda.gpu(gpu), stream)
    return _bounded(array, operand.moduli)


def upload(
    words: Array, gpu: int | None, stream: Stream, bounds: Sequence[int] | None = None
) -> DeviceArray:
    """Copy a dense array. The caller may change it afterwards."""
    if gpu is None:
        on_host = HostArray(words.shape, words.dtype)
        on_host.words[...] = words
        return _bounded(on_host, bounds)
    with cuda.gpu(gpu) as device:
        array = GpuArray(words.shape, words.dtype, device, stream)
        device.copy(address_of(array), words.ctypes.data, array.nbytes, stream)
        device.finish(stream)
    return _bounded(array, bounds)


def assemble(
    operand: Operand, pieces: Sequence[tuple[DeviceArray, int]], gpu: int | None, stream: Stream
) -> DeviceArray:
    """Start filling a new array with equal pieces, each given by its source and its number there.

    The sources may be on other GPUs and streams.
    """
    with context(gpu):
        whole = new(operand, gpu, stream)
        size, sources = whole.nbytes // len(pieces), [source for source, _ in pieces]
        begin_reading(sources, gpu, stream)
        for i, (source, number) in enumerate(pieces):
            ends = address_of(whole) + i * size, address_of(source) + number * size
            if gpu is None:
                ctypes.memmove(*ends, size)
            else:
                cuda.gpu(gpu).copy(*ends, size, stream)
        end_writing([whole], sources, gpu, stream)
    return whole


def context(gpu: int | None) -> AbstractContextManager[object]:
    return nullcontext() if gpu is None else cuda.gpu(gpu)


def borrow(value: object, gpu: int, stream: Stream, name: str) -> DeviceArray:
    """Another library's array on a GPU, for one call. Signed words count as unsigned."""
    loan = dlpack.borrow(value, stream, name)
    with cuda.gpu(gpu) as device:
        array = GpuArray(loan.shape, np.dtype(f"u{loan.word_bytes}"), device, stream, loan)
        array.ready = device.record(stream)
    return array


def begin_reading(inputs: Sequence[DeviceArray], gpu: int | None, stream: Stream) -> None:
    """Make the stream wait for its inputs. Its GPU's context must be current."""
    for array in inputs:
        if isinstance(array, GpuArray):
            array.make_wait(gpu, stream)


def end_writing(
    outputs: Sequence[DeviceArray], inputs: Sequence[DeviceArray], gpu: int | None, stream: Stream
) -> None:
    """Note the work just put on the stream, and keep what others could reuse under it."""
    if gpu is None:
        return
    foreign = [
        array
        for array in inputs
        if isinstance(array, GpuArray)
        and (isinstance(array.memory, dlpack.Loan) or (array.gpu, array.stream) != (gpu, stream))
    ]
    ready = cuda.gpu(gpu).record(stream, keep=foreign)
    for array in outputs:
        if isinstance(array, GpuArray):
            array.ready = ready
