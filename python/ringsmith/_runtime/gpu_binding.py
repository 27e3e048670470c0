"""The binding of the runtime's memory, streams and events. `cuda_resources.h` has the contracts."""

import ctypes
import functools
from collections.abc import Callable
from ctypes import POINTER, byref, c_bool, c_int, c_size_t, c_uint64, c_void_p

from ringsmith._runtime import binding

_OUT = POINTER(c_void_p)


@functools.cache
def library() -> ctypes.CDLL:
    return binding.bind(
        {
            "rs_private_context": (c_int, c_int, _OUT),
            "rs_private_context_wait": (c_int, c_void_p),
            "rs_private_allocate": (c_int, c_void_p, c_size_t, _OUT),
            "rs_private_free": (None, c_void_p, c_void_p),
            "rs_private_copy": (c_int, c_void_p, c_void_p, c_void_p, c_size_t, c_void_p),
            "rs_private_stream_create": (c_int, c_void_p, _OUT),
            "rs_private_stream_wait": (c_int, c_void_p, c_void_p),
            "rs_private_stream_follow": (c_int, c_void_p, c_void_p, c_void_p),
            "rs_private_event_create": (c_int, c_void_p, _OUT),
            "rs_private_event_record": (c_int, c_void_p, c_void_p, c_void_p),
            "rs_private_event_wait": (c_int, c_void_p, c_void_p),
            "rs_private_event_is_pending": (c_bool, c_void_p, c_void_p),
            "rs_private_capture_id": (c_int, c_void_p, c_void_p, POINTER(c_uint64)),
            "rs_private_graph_watch": (c_int, c_void_p, c_void_p, _OUT),
            "rs_private_graph_has_ended": (c_bool, c_void_p),
        }
    )


def make(function: Callable[..., int], *arguments: int) -> int:
    """Call a function whose last parameter receives a handle or an address, and return that."""
    made = c_void_p()
    binding.check(function(*arguments, byref(made)))
    return made.value or 0
