"""Arrays that stay where kernels run."""

from __future__ import annotations

import ctypes
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from ringsmith._base.errors import ParameterError
from ringsmith._runtime import binding, cuda_streams, dlpack, gpu_context, gpu_memory
from ringsmith._runtime.binding import Array, Operand
from ringsmith._runtime.cuda_streams import Stream

_CACHE_LINE_BYTES = 64


class DeviceArray(ABC):
    """Words on a GPU, or on the host for the CPU and the emulator. Calls never change them.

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
    """The words are complete for later work on `stream`, and for whoever waits for `ready`.

    If `stream` was being captured, the words are written by each replay of that CUDA graph instead.
    """

    gpu: int

    def __init__(
        self,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        device: gpu_context.Gpu,
        stream: Stream,
        loan: dlpack.Loan | None = None,
    ) -> None:
        super().__init__(shape, dtype)
        self.gpu, self._device, self.stream = device.ordinal, device, stream
        self.memory = loan or device.allocate(self.nbytes, stream)
        self._address = self.memory.address
        self.ready: gpu_context.Event | None = None
        self.lender: Stream | None = None  # where the library that lent the words goes on with them

    def numpy(self) -> Array:
        with binding.host_memory():
            words = np.empty(self.shape, self.dtype)
        device = self._device
        stream = device.uncaptured(device.resolve(self.stream))
        self.make_wait(self.gpu, stream)
        device.copy(words.ctypes.data, self._address, self.nbytes, stream)
        device.finish(stream)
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
        theirs = None
        if stream != dlpack.NO_STREAM:
            theirs = self._device.resolve(cuda_streams.of(stream or 0))
            self.make_wait(self.gpu, theirs)
            if theirs.capture and theirs != self.stream:
                self._device.graph(theirs).kept.append(self)
        if theirs != self.stream and isinstance(self.memory, gpu_memory.Memory):
            # The borrower may give it back while work that we cannot see still reads it.
            self.memory.is_reusable = False
        return dlpack.lend(self, self._address, self.shape, self.dtype, self.gpu)

    def make_wait(self, gpu: int, stream: Stream) -> None:
        """Make a resolved stream's later work wait for the words."""
        if (gpu, stream) == (self.gpu, self.stream):
            return
        if self.stream.capture and self.stream.capture != stream.capture:
            self._wait_for_replays(stream)
        elif self.ready and stream.capture != self.stream.capture:
            self._device.wait(self.ready)  # A capture may not depend on work outside it.
        elif self.ready:
            gpu_context.get(gpu).order(self.ready, stream)

    def _wait_for_replays(self, stream: Stream) -> None:
        """A graph may be replayed on any stream. The order of two graphs is for their owner."""
        if self._device.resolve(self.stream).capture == self.stream.capture:
            raise ParameterError(
                "an array belongs to a CUDA graph that is still being captured, so only calls on "
                "that capture's streams can read it; read it after a replay"
            )
        if not stream.capture:
            self._device.finish_all()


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
    """Room for a kernel's result."""
    array: DeviceArray
    if gpu is None:
        array = HostArray(operand.shape, operand.word)
    else:
        array = GpuArray(operand.shape, operand.word, gpu_context.get(gpu), stream)
    return _bounded(array, operand.moduli)


def upload(
    words: Array, gpu: int | None, stream: Stream, bounds: Sequence[int] | None = None
) -> DeviceArray:
    """Copy a dense array. The caller may change it afterwards."""
    if gpu is None:
        on_host = HostArray(words.shape, words.dtype)
        on_host.words[...] = words
        return _bounded(on_host, bounds)
    device = gpu_context.get(gpu)
    array = GpuArray(words.shape, words.dtype, device, device.uncaptured(stream))
    device.copy(address_of(array), words.ctypes.data, array.nbytes, array.stream)
    device.finish(array.stream)
    return _bounded(array, bounds)


def assemble(
    operand: Operand, pieces: Sequence[tuple[DeviceArray, int]], gpu: int | None, stream: Stream
) -> DeviceArray:
    """Start filling a new array with equal pieces, each given by its source and its number there.

    The sources may be on other GPUs and streams.
    """
    whole = new(operand, gpu, stream)
    size, sources = whole.nbytes // len(pieces), [source for source, _ in pieces]
    begin_reading(sources, gpu, stream)
    for i, (source, number) in enumerate(pieces):
        _copy(address_of(whole) + i * size, address_of(source) + number * size, size, gpu, stream)
    end_writing([whole], sources, gpu, stream)
    return whole


def gather(
    operand: Operand,
    polynomials: Iterable[tuple[DeviceArray, Sequence[int]]],
    gpu: int | None,
    stream: Stream,
) -> DeviceArray:
    """Fill a new array with some limbs of each polynomial, and wait for that.

    The polynomials are made on this stream, and none is kept after its turn.
    """
    whole = new(operand, gpu, stream)
    size, to = operand.shape[-1] * operand.word.itemsize, address_of(whole)
    for source, limbs in polynomials:
        for run in np.split(np.array(limbs), np.flatnonzero(np.diff(limbs) != 1) + 1):
            _copy(to, address_of(source) + int(run[0]) * size, len(run) * size, gpu, stream)
            to += len(run) * size
    if gpu is not None:
        gpu_context.get(gpu).finish(stream)
    return whole


def _copy(to: int, source: int, size: int, gpu: int | None, stream: Stream) -> None:
    if gpu is None:
        ctypes.memmove(to, source, size)
    else:
        gpu_context.get(gpu).copy(to, source, size, stream)


def borrow(value: object, gpu: int, stream: Stream, name: str) -> DeviceArray:
    """Another library's array on a GPU, for one call. Signed words count as unsigned."""
    device, known = gpu_context.get(gpu), cuda_streams.current(value, gpu)
    lender = device.resolve(known or cuda_streams.DEFAULT)
    # A captured call runs at each replay, which has no order with the lender's work of now.
    runs_later = stream.capture and not lender.capture
    # A lender whose stream is unknown orders `stream` itself. PyTorch cannot, for every stream.
    loan = dlpack.borrow(value, gpu, None if known else stream, name)
    complete_on = lender if known and not runs_later else stream
    array = GpuArray(loan.shape, np.dtype(f"u{loan.word_bytes}"), device, complete_on, loan)
    array.ready, array.lender = device.record(complete_on), None if runs_later else lender
    return array


def begin_reading(inputs: Sequence[DeviceArray], gpu: int | None, stream: Stream) -> None:
    """Make the stream wait for its inputs."""
    for array in inputs:
        if gpu is not None and isinstance(array, GpuArray):
            array.make_wait(gpu, stream)


def end_writing(
    outputs: Sequence[DeviceArray], inputs: Sequence[DeviceArray], gpu: int | None, stream: Stream
) -> None:
    """Note the work just put on the stream, and keep others from reusing its inputs under it."""
    if gpu is None:
        return
    foreign = [
        array
        for array in inputs
        if isinstance(array, GpuArray)
        and (isinstance(array.memory, dlpack.Loan) or (array.gpu, array.stream) != (gpu, stream))
    ]
    device = gpu_context.get(gpu)
    ready = device.record(stream, keep=foreign)
    for output in outputs:
        if isinstance(output, GpuArray):
            output.ready = ready
    for array in foreign:
        if array.lender and (array.gpu, array.lender) != (gpu, stream):
            gpu_context.get(array.gpu).order(ready, array.lender)
        if array.stream.capture and not stream.capture:
            device.wait(ready)  # The next replay, on whichever stream, overwrites this input.
