"""A GPU's memory and events, which belong to no bundle and so are not the runtime's concern."""

import ctypes
import functools
import threading
from collections import defaultdict, deque
from contextlib import suppress
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint, c_void_p

from ringsmith._base.errors import DeviceError
from ringsmith._runtime import binding
from ringsmith._runtime.cuda_streams import Stream

# The driver waits for the whole GPU when it frees memory, so up to this much is kept for reuse.
_MOST_SPARE_BYTES = 1 << 30
_OUT_OF_MEMORY, _NOT_READY = 2, 600
_EVENT_DISABLE_TIMING = 2
_STREAM_NON_BLOCKING = 1

_OUT = POINTER(c_void_p)
_PARAMETERS = {
    "cuGetErrorString": (c_int, POINTER(c_char_p)),
    "cuDeviceGet": (POINTER(c_int), c_int),
    "cuDevicePrimaryCtxRetain": (_OUT, c_int),
    "cuCtxPushCurrent_v2": (c_void_p,),
    "cuCtxPopCurrent_v2": (_OUT,),
    "cuMemAlloc_v2": (_OUT, c_size_t),
    "cuMemFree_v2": (c_void_p,),
    "cuMemcpyAsync": (c_void_p, c_void_p, c_size_t, c_void_p),
    "cuStreamCreate": (_OUT, c_uint),
    "cuStreamSynchronize": (c_void_p,),
    "cuStreamWaitEvent": (c_void_p, c_void_p, c_uint),
    "cuEventCreate": (_OUT, c_uint),
    "cuEventRecord": (c_void_p, c_void_p),
    "cuEventQuery": (c_void_p,),
}


@functools.cache
def _driver() -> ctypes.CDLL:
    driver = ctypes.CDLL("libcuda.so.1")
    for name, parameters in _PARAMETERS.items():
        getattr(driver, name).argtypes = parameters
    return driver


def _check(result: int, action: str) -> None:
    if result != 0:
        text = c_char_p()
        _driver().cuGetErrorString(result, byref(text))
        reason = (text.value or b"unknown error").decode(errors="replace")
        raise DeviceError(f"cannot {action}: {reason} (CUDA error {result})")


class Event:
    """A point in a stream."""

    def __init__(self, handle: int, spares: list[int]) -> None:
        self.handle, self._spares = handle, spares

    def __del__(self) -> None:
        self._spares.append(self.handle)


class Memory:
    """Memory that work on one stream may use at once, since any earlier user was on it too."""

    def __init__(self, gpu: "Gpu", stream: Stream, size: int, address: int) -> None:
        self.gpu, self.stream, self.size, self.address = gpu, stream, size, address
        self.is_reusable = True

    def __del__(self) -> None:
        self.gpu.release(self)


class Gpu:
    """One GPU. Inside `with gpu:` its primary context is current, which the methods need."""

    def __init__(self, ordinal: int) -> None:
        binding.require_gpu(ordinal)
        self.ordinal = ordinal
        self._driver = driver = _driver()
        device, self._context = c_int(), c_void_p()
        _check(driver.cuDeviceGet(byref(device), ordinal), "open the GPU")
        _check(driver.cuDevicePrimaryCtxRetain(byref(self._context), device), "make a context")
        # The garbage collector may release memory while its thread holds the lock.
        self._lock = threading.RLock()
        self._spare_memory: defaultdict[tuple[Stream, int], list[int]] = defaultdict(list)
        self._spare_bytes = 0
        self._spare_events: list[int] = []
        self._streams: dict[int, Stream] = {}
        self._in_use: deque[tuple[Event, object]] = deque()

    def __enter__(self) -> "Gpu":
        _check(self._driver.cuCtxPushCurrent_v2(self._context), "enter the context")
        return self

    def __exit__(self, *_: object) -> None:
        self._driver.cuCtxPopCurrent_v2(c_void_p())

    def allocate(self, size: int, stream: Stream) -> Memory:
        with self._lock, suppress(IndexError):
            spare = self._spare_memory.get((stream, size), []).pop()
            self._spare_bytes -= size
            return Memory(self, stream, size, spare)
        address = c_void_p()
        result = self._driver.cuMemAlloc_v2(byref(address), size)
        if result == _OUT_OF_MEMORY:
            self._drop_finished()
            self._free_spares()
            result = self._driver.cuMemAlloc_v2(byref(address), size)
        if result == _OUT_OF_MEMORY:
            raise DeviceError(f"out of GPU memory: cannot allocate {size} bytes")
        _check(result, "allocate GPU memory")
        return Memory(self, stream, size, address.value or 0)

    def release(self, memory: Memory) -> None:
        """Needs no context, and never fails."""
        with self._lock:
            if memory.is_reusable and self._spare_bytes + memory.size <= _MOST_SPARE_BYTES:
                self._spare_memory[memory.stream, memory.size].append(memory.address)
                self._spare_bytes += memory.size
                return
        if self._driver.cuCtxPushCurrent_v2(self._context) == 0:
            self._driver.cuMemFree_v2(memory.address)
            if memory.is_reusable:
                self._free_spares()  # They may be of sizes that are no longer asked for.
            self.__exit__()

    def copy(self, to: int, source: int, size: int, stream: Stream) -> None:
        """Start a copy between any two of the host and the GPUs."""
        _check(self._driver.cuMemcpyAsync(to, source, size, stream.handle), "copy an array")

    def stream(self, number: int) -> Stream:
        """One of Ringsmith's own streams, which last as long as the process. Needs no context."""
        if number not in self._streams:
            handle = c_void_p()
            with self:
                result = self._driver.cuStreamCreate(byref(handle), _STREAM_NON_BLOCKING)
            _check(result, "make a stream")
            self._streams.setdefault(number, Stream(handle.value or 0))
        return self._streams[number]

    def finish(self, stream: Stream) -> None:
        _check(self._driver.cuStreamSynchronize(stream.handle), "finish the work on the GPU")
        self._drop_finished()

    def record(self, stream: Stream, keep: object = None) -> Event:
        """Mark the stream's work so far, and keep an object alive until that is done."""
        try:
            handle = self._spare_events.pop()
        except IndexError:
            new = c_void_p()
            _check(self._driver.cuEventCreate(byref(new), _EVENT_DISABLE_TIMING), "make an event")
            handle = new.value or 0
        event = Event(handle, self._spare_events)
        _check(self._driver.cuEventRecord(handle, stream.handle), "record an event")
        self._drop_finished()
        if keep:
            self._in_use.append((event, keep))
        return event

    def order(self, event: Event, stream: Stream) -> None:
        """Make the stream's later work wait for the event. The host does not wait."""
        _check(self._driver.cuStreamWaitEvent(stream.handle, event.handle, 0), "order two streams")

    def _drop_finished(self) -> None:
        finished = []  # Dropped outside the lock, since that runs other libraries' code.
        with self._lock:
            while self._in_use:
                if self._driver.cuEventQuery(self._in_use[0][0].handle) == _NOT_READY:
                    break
                finished.append(self._in_use.popleft())

    def _free_spares(self) -> None:
        fresh: defaultdict[tuple[Stream, int], list[int]] = defaultdict(list)
        with self._lock:
            spares, self._spare_memory, self._spare_bytes = self._spare_memory, fresh, 0
        for addresses in spares.values():
            while addresses:  # An interrupted `allocate` may still hold the list.
                self._driver.cuMemFree_v2(addresses.pop())


_gpus: dict[int, Gpu] = {}


def gpu(ordinal: int) -> Gpu:
    return _gpus.get(ordinal) or _gpus.setdefault(ordinal, Gpu(ordinal))
