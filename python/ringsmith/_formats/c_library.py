"""What the bindings of the runtime's libraries of file formats share."""

import ctypes
import math
import weakref
from collections.abc import Mapping
from ctypes import c_char, c_char_p, c_size_t, c_uint64, c_void_p
from typing import Any

import numpy as np

from ringsmith._base import errors, tools
from ringsmith._base.words import Words

# By rs_status. The only other status is a lack of memory.
_ERRORS = {1: errors.InputError, 4: errors.InputError, 9: errors.FileError}
_COMMON = {"error_message": (c_char_p,), "free": (None, c_void_p)}


class Library:
    """libringsmith_NAME, whose functions start with rs_NAME_.

    A signature is the result, then the parameters. ctypes passes a structure by reference for a
    pointer.
    """

    def __init__(self, name: str, signatures: Mapping[str, tuple[Any, ...]]) -> None:
        try:
            loaded = ctypes.CDLL(str(tools.native(f"libringsmith_{name}.so")))
        except OSError as error:
            raise errors.Error(f"cannot load libringsmith_{name}: {error}") from None
        self._functions = {}
        for short, (result, *parameters) in {**_COMMON, **signatures}.items():
            function = self._functions[short] = getattr(loaded, f"rs_{name}_{short}")
            function.restype, function.argtypes = result, parameters

    def __getitem__(self, function: str) -> Any:  # noqa: ANN401
        return self._functions[function]

    def call(self, function: str, *arguments: object) -> None:
        """Call a function that gives a status, and raise its failure."""
        if status := self[function](*arguments):
            message = self["error_message"]().decode(errors="replace")
            raise _ERRORS.get(status, errors.Error)(message)

    def written(self, function: str, *arguments: object) -> bytes:
        """Call a writer, whose last two parameters receive its bytes."""
        data, size = c_void_p(), c_size_t()
        self.call(function, *arguments, data, size)
        try:
            return (c_char * size.value).from_address(data.value or 0).raw
        finally:
            self["free"](data)

    def adopt(self, address: int | None, shape: tuple[int, ...]) -> Words:
        """Wrap the library's array without a copy. It is freed with the last view of it."""
        if address is None:
            return np.zeros(shape, np.uint64)
        memory = (c_uint64 * math.prod(shape)).from_address(address)
        weakref.finalize(memory, self["free"], address).atexit = False
        return np.frombuffer(memoryview(memory), np.uint64).reshape(shape)
