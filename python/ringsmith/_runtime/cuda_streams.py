"""Finds the CUDA stream that a caller means."""

import sys
import threading
from dataclasses import dataclass, field

from ringsmith._base.errors import ParameterError

# The driver and DLPack have the same two numbers for the default streams.
_LEGACY, _PER_THREAD = 1, 2


@dataclass(frozen=True)
class Stream:
    """Work on equal streams of one GPU runs in order."""

    handle: int
    thread: int = 0  # tells the threads' default streams apart, which share a handle
    owner: object = field(default=None, compare=False)  # keeps the handle valid


DEFAULT = Stream(_LEGACY)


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
    return Stream(handle or _LEGACY, threading.get_ident() if handle == _PER_THREAD else 0, stream)


def current(tensor: object, gpu: int) -> Stream:
    """The stream on which the tensor's own library would start its next operation."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and isinstance(tensor, torch.Tensor):
        return of(torch.cuda.current_stream(gpu))
    if cupy and isinstance(tensor, cupy.ndarray):
        return of(cupy.cuda.get_current_stream(gpu))
    return DEFAULT
