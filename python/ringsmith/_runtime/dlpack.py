"""DLPack, by which array libraries lend each other memory. A capsule owns what it describes."""

import ctypes
import math
import sys
from contextlib import AbstractContextManager, nullcontext
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from ringsmith._base.errors import InputError
from ringsmith._runtime.cuda_streams import Stream

HOST, CUDA, CUDA_MANAGED = 1, 2, 13
NO_STREAM = -1  # The borrower sees to the order of its work.
_SIGNED, _UNSIGNED = 0, 1
_ALIGNMENT = 16  # that kernels assume
# Where the tensor lies in each kind of capsule.
_OFFSETS = {b"dltensor": 0, b"dltensor_versioned": 32}


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_uint64),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("rank", c_int32),
        ("type_code", c_uint8),
        ("type_bits", c_uint8),
        ("type_lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


_name_of = ctypes.PYFUNCTYPE(c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_pointer_of = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@dataclass(frozen=True)
class Loan:
    """Another library's dense words on a GPU. They stay valid while this object lives."""

    capsule: object
    address: int
    shape: tuple[int, ...]
    word_bytes: int


def gpu_of(value: object) -> int | None:
    """The GPU that holds an array, if one does."""
    ask = getattr(value, "__dlpack_device__", None)
    kind, ordinal = ask() if ask else (HOST, 0)
    return int(ordinal) if kind in (CUDA, CUDA_MANAGED) else None


def borrow(value: Any, gpu: int, stream: Stream | None, name: str) -> Loan:  # noqa: ANN401
    """The lender makes `stream` wait for the words to be written. Without one, the caller must."""
    handle = stream.handle if stream else NO_STREAM
    try:
        with _lenders_device(value, gpu):
            try:
                capsule = value.__dlpack__(stream=handle, max_version=(1, 0))
            except TypeError:  # a lender from before DLPack 1.0
                capsule = value.__dlpack__(stream=handle)
        tensor = _tensor(capsule)
    except (BufferError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{name} cannot be borrowed through DLPack: {error}") from None
    if tensor.type_code not in (_SIGNED, _UNSIGNED) or tensor.type_lanes != 1:
        raise InputError(f"{name} must hold integers")
    shape = tuple(tensor.shape[: tensor.rank])
    address = tensor.data + tensor.byte_offset
    is_dense = not tensor.strides or all(
        extent == 1 or tensor.strides[axis] == math.prod(shape[axis + 1 :])
        for axis, extent in enumerate(shape)
    )
    if not is_dense or address % _ALIGNMENT != 0:
        raise InputError(
            f"{name} is on a GPU, so it must be contiguous and aligned to {_ALIGNMENT} bytes; "
            "pass a copy"
        )
    return Loan(capsule, address, shape, tensor.type_bits // 8)


def lend(
    owner: object, address: int, shape: tuple[int, ...], dtype: np.dtype[Any], gpu: int
) -> object:
    """A capsule of GPU memory that keeps `owner` alive.

    NumPy makes it, for an array that is never read, because a borrower may give it back from any
    thread or while Python shuts down, which only native code can handle.
    """
    interface = {"version": 3, "data": (address, False), "shape": shape, "typestr": dtype.str}
    capsule = np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner)).__dlpack__()
    tensor = _tensor(capsule)
    tensor.device_type, tensor.device_id = CUDA, gpu
    return capsule


def _lenders_device(value: object, gpu: int) -> AbstractContextManager[object]:
    """PyTorch lends only the tensors of its current GPU."""
    torch = sys.modules.get("torch")
    return torch.cuda.device(gpu) if torch and isinstance(value, torch.Tensor) else nullcontext()


def _tensor(capsule: object) -> _Tensor:
    name = _name_of(capsule)
    return _Tensor.from_address(_pointer_of(capsule, name) + _OFFSETS[name])
