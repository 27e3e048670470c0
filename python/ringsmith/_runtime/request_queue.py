"""The binding of the runtime's queue, and of the pinned memory that its results arrive in."""

import ctypes
import functools
import math
from collections import deque
from collections.abc import Sequence
from ctypes import POINTER, byref, c_int, c_size_t, c_void_p
from types import SimpleNamespace
from typing import Any

import numpy as np

from ringsmith._base.errors import DeviceError
from ringsmith._runtime import binding
from ringsmith._runtime.binding import Array, Module, Operand

_POINTERS = POINTER(c_void_p)


class _Options(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("streams", c_int),
        ("threads", c_int),
        ("shared", _POINTERS),
        ("shared_count", c_size_t),
        ("borrows_inputs", c_int),
    )


@functools.cache
def _library() -> ctypes.CDLL:
    return binding.bind(
        {
            "rs_module_allocate_pinned": (c_int, c_void_p, c_size_t, _POINTERS),
            "rs_module_free_pinned": (None, c_void_p, c_void_p),
            "rs_queue_create": (c_int, _POINTERS, c_size_t, POINTER(_Options), _POINTERS),
            "rs_queue_destroy": (None, c_void_p),
            "rs_queue_capacity": (c_size_t, c_void_p),
            "rs_queue_submit": (c_int, c_void_p, _POINTERS, c_size_t),
            "rs_queue_collect": (c_int, c_void_p),
        }
    )


class Queue(binding.Handle):
    def __init__(
        self,
        modules: Sequence[Module],
        shared: Sequence[Array],
        streams: int,
        threads: int,
        *,
        borrow: bool,
    ) -> None:
        library = _library()
        self._in_flight: deque[Sequence[Array]] = deque()  # kept alive for the runtime's threads
        self._destroy = library.rs_queue_destroy
        super().__init__(self._destroy, modules)
        handles = (c_void_p * len(modules))(*(module.pointer for module in modules))
        pointers = binding.pointers_to(shared)
        options = _Options(ctypes.sizeof(_Options), streams, threads, pointers, len(shared), borrow)
        status = library.rs_queue_create(handles, len(handles), byref(options), byref(self.pointer))
        binding.check(status)
        self.capacity: int = library.rs_queue_capacity(self.pointer)

    def submit(self, operands: Sequence[Array]) -> None:
        pointers = binding.pointers_to(operands)
        self._in_flight.append(operands)
        if status := _library().rs_queue_submit(self.pointer, pointers, len(pointers)):
            self._in_flight.pop()
            binding.check(status)

    def collect(self) -> None:
        status = _library().rs_queue_collect(self.pointer)
        self._in_flight.popleft()
        binding.check(status)

    def close(self) -> None:
        """Unlike the finalizer, this stops the runtime's threads even while Python exits."""
        pointer, self.pointer.value = self.pointer.value, None  # first: an interrupt may follow
        self._destroy(pointer)


class Pinned(binding.Handle):
    def __init__(self, module: Module, size: int) -> None:
        library = _library()
        super().__init__(functools.partial(library.rs_module_free_pinned, module.pointer), module)
        binding.check(library.rs_module_allocate_pinned(module.pointer, size, byref(self.pointer)))


class _Lease(SimpleNamespace):
    """The base of an array. Its memory is spare again once the array and all its views are gone."""

    def __del__(self) -> None:
        self.spares.append(self.memory)


class PinnedArrays:
    """New arrays for one output. The first `limit` that are alive at once are pinned."""

    def __init__(self, module: Module, operand: Operand, limit: int) -> None:
        self._module, self._operand, self._unmade = module, operand, limit
        self._spares: list[Pinned] = []

    def new(self) -> Array:
        shape, word = self._operand.shape, self._operand.word
        if not self._spares and self._unmade > 0:
            self._unmade -= 1
            try:
                self._spares.append(Pinned(self._module, math.prod(shape) * word.itemsize))
            except DeviceError:
                self._unmade = 0  # Ordinary memory is only slower.
        if not self._spares:
            return np.empty(shape, word)
        return _array(self._spares.pop(), shape, word, self._spares)


def lasts_while_held(array: Array) -> bool:
    """Not so an array over a buffer such as an `mmap`, which its owner may close."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array.flags.owndata or isinstance(array.base, _Lease)


def pinned_array(module: Module, shape: tuple[int, ...], word: np.dtype[Any]) -> Array:
    return _array(Pinned(module, math.prod(shape) * word.itemsize), shape, word, [])


def _array(
    memory: Pinned, shape: tuple[int, ...], word: np.dtype[Any], spares: list[Pinned]
) -> Array:
    data = (memory.pointer.value, False)
    interface = {"version": 3, "data": data, "shape": shape, "typestr": word.str}
    return np.asarray(_Lease(__array_interface__=interface, memory=memory, spares=spares))
