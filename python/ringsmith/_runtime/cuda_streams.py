"""Finds the CUDA stream that a caller means, and those that PyTorch and CuPy are using."""

import itertools
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ringsmith._base.errors import ParameterError

# The driver and DLPack have the same two numbers for the default streams.
_LEGACY, _PER_THREAD = 1, 2


@dataclass(frozen=True)
class Stream:
    """Work on equal streams of one GPU runs in order. One handle can stand for several streams."""

    handle: int
    thread: int = 0  # tells the threads' default streams apart
    capture: int = 0  # the id of the capture that takes the work into a CUDA graph, if one does
    owner: object = field(default=None, compare=False)  # keeps the handle valid


DEFAULT = Stream(_LEGACY)


class _Thread(threading.local):
    """Numbers the threads. A new thread may get an ended one's `ident`, but not its stream."""

    _numbers = itertools.count(1)

    def __init__(self) -> None:
        self.number = next(self._numbers)


_thread = _Thread()


def of(stream: object) -> Stream:
    """Accept a handle, or a stream of PyTorch, CuPy or any library with `__cuda_stream__`."""
    if isinstance(stream, Stream):
        return stream
    if protocol := getattr(stream, "__cuda_stream__", None):
        handle = protocol()[1]
    else:
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or isinstance(handle, bool) or not 0 <= handle < 1 << 64:
        raise ParameterError(f"stream must be a CUDA stream or its handle, not {stream!r}")
    return Stream(handle or _LEGACY, owner=stream)


def in_this_thread(stream: Stream, capture: int) -> Stream:
    """The stream that the calling thread reaches through the same handle."""
    thread = _thread.number if stream.handle == _PER_THREAD else 0
    if (thread, capture) == (stream.thread, stream.capture):
        return stream
    return replace(stream, thread=thread, capture=capture)


def current(tensor: object, gpu: int) -> Stream | None:
    """The stream on which PyTorch or CuPy would next use its tensor. None for other libraries."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and isinstance(tensor, torch.Tensor):
        return of(torch.cuda.current_stream(gpu))
    if cupy and isinstance(tensor, cupy.ndarray):
        return of(cupy.cuda.get_current_stream(gpu))
    return None


def maybe_captured(gpu: int) -> Iterator[Stream]:
    """The current streams on which PyTorch or CuPy may be capturing a CUDA graph."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():
        yield of(torch.cuda.current_stream(gpu))
    if cupy and (stream := of(cupy.cuda.get_current_stream(gpu))) != DEFAULT:
        yield stream
