"""The binding of libringsmith. `ringsmith.h` states the contracts."""

import ctypes
import functools
import json
import os
import subprocess
import sys
import warnings
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_size_t, c_uint64, c_void_p
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import numpy.typing as npt

from ringsmith._base import errors, tools
from ringsmith._runtime.cuda_streams import Stream

Array = npt.NDArray[np.unsignedinteger[Any]]

REPLAYS = ("auto", "graph", "direct")  # in the order of rs_replay
MAX_THREADS = 1024
_MOST_DEVICES = 1024

# By rs_status. The others concern the device.
_ERRORS = {
    1: errors.InputError,
    2: errors.BundleError,
    6: errors.FileError,
    8: errors.KernelError,
}


class _Operand(ctypes.Structure):
    _fields_ = (
        ("word_bytes", c_size_t),
        ("bytes", c_size_t),
        ("rank", c_size_t),
        ("shape", POINTER(c_uint64)),
        ("moduli", POINTER(c_uint64)),
        ("bits", c_size_t),
        ("is_signed", c_int),
        ("largest", POINTER(c_uint64)),
    )


class GpuInfo(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("name", ctypes.c_char * 256),
        ("architecture", c_int),
        ("multiprocessors", c_int),
        ("shared_bytes", c_int),
        ("f32_to_f64_ratio", c_int),
    )


# Writes the first GPU's rs_gpu_info, or nothing. Its arguments are the library and that size.
_DESCRIBE_GPU = """
import ctypes, sys
size = int(sys.argv[2])
info = (ctypes.c_size_t * size)(size)
if ctypes.CDLL(sys.argv[1]).rs_gpu_describe(0, info) == 0:
    sys.stdout.buffer.write(bytes(info)[:size])
"""

_Warn = ctypes.CFUNCTYPE(None, c_char_p)


class _ModuleOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("device", c_int),
        ("context", c_void_p),
        ("requires_cubin", c_int),
        ("warn", _Warn),
    )


class _ExecutionOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("stream", c_void_p),
        ("workspace", c_void_p),
        ("threads", c_int),
        ("replay", c_int),
    )


_OUT = POINTER(c_void_p)
_POINTERS = POINTER(c_void_p)

# Each function's result, then its parameters.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "rs_error_message": (c_char_p,),
    "rs_bundle_open_memory": (c_int, c_char_p, c_size_t, _OUT),
    "rs_bundle_destroy": (None, c_void_p),
    "rs_bundle_description": (c_char_p, c_void_p),
    "rs_bundle_input_count": (c_size_t, c_void_p),
    "rs_bundle_output_count": (c_size_t, c_void_p),
    "rs_bundle_operand": (POINTER(_Operand), c_void_p, c_size_t),
    "rs_module_create": (c_int, c_void_p, POINTER(_ModuleOptions), _OUT),
    "rs_module_destroy": (None, c_void_p),
    "rs_module_allocate": (c_int, c_void_p, c_size_t, _OUT),
    "rs_module_free": (None, c_void_p, c_void_p),
    "rs_module_upload": (c_int, c_void_p, c_void_p, c_void_p, c_size_t),
    "rs_module_download": (c_int, c_void_p, c_void_p, c_void_p, c_size_t),
    "rs_execution_create": (c_int, c_void_p, POINTER(_ExecutionOptions), _OUT),
    "rs_execution_destroy": (None, c_void_p),
    "rs_execution_launch": (c_int, c_void_p, _POINTERS, c_size_t),
    "rs_execution_run": (c_int, c_void_p, _POINTERS, c_size_t),
    "rs_execution_time": (c_int, c_void_p, _POINTERS, c_size_t, c_size_t, POINTER(c_double)),
    "rs_execution_time_launches": (
        c_int,
        c_void_p,
        _POINTERS,
        c_size_t,
        c_size_t,
        POINTER(c_double),
        c_size_t,
    ),
}


@functools.cache
def _library() -> ctypes.CDLL:
    return bind(_SIGNATURES)


def bind(signatures: Mapping[str, tuple[Any, ...]]) -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(tools.native("libringsmith.so")))
    except OSError as error:
        raise errors.Error(f"cannot load the runtime: {error}") from None
    for name, (result, *parameters) in signatures.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, parameters
    return library


def check(status: int) -> None:
    if status != 0:
        message = _library().rs_error_message().decode(errors="replace")
        raise _ERRORS.get(status, errors.DeviceError)(message)


NO_HOST_MEMORY = "the host is out of memory for the operands"


@contextmanager
def host_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise errors.DeviceError(NO_HOST_MEMORY) from None


def pointers_to(arrays: Sequence[Array]) -> ctypes.Array[c_void_p]:
    return (c_void_p * len(arrays))(*map(_address, arrays))


def _address(array: Array) -> int:
    try:
        return ctypes.addressof(ctypes.c_char.from_buffer(array.data))
    except (TypeError, ValueError):  # It is read-only or empty. This way takes twice as long.
        return array.ctypes.data


def gpu_architecture() -> int | None:
    """The first GPU's compute capability, 90 for sm_90, if there is a GPU."""
    info = gpu_info()
    return info.architecture if info else None


def gpu_info() -> GpuInfo | None:
    """The properties of the first GPU, if there is one."""
    return _describe_gpu(os.environ.get("CUDA_VISIBLE_DEVICES"))


@functools.cache
def _describe_gpu(_visible_devices: str | None) -> GpuInfo | None:
    """Asks a child process, since starting the driver in this one would leave it unable to fork."""
    _library()  # so that a damaged installation gets its usual message
    arguments = [str(tools.native("libringsmith.so")), str(ctypes.sizeof(GpuInfo))]
    command = [sys.executable, "-I", "-S", "-c", _DESCRIBE_GPU, *arguments]
    try:
        answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        cause = error if isinstance(error, OSError) else f"it ended with status {error.returncode}"
        raise errors.DeviceError(
            f"cannot run {sys.executable} to look for a GPU ({cause}); name a target and a device"
        ) from None
    return GpuInfo.from_buffer_copy(answer.stdout) if answer.stdout else None


class Handle:
    """Owns an object of the runtime. It keeps its parent alive until it has been destroyed."""

    def __init__(self, destroy: Callable[[c_void_p], None], parent: object) -> None:
        self.pointer = c_void_p()
        # At exit a daemon thread may still be in a call.
        weakref.finalize(self, _destroy, destroy, self.pointer, parent).atexit = False


def _destroy(destroy: Callable[[c_void_p], None], pointer: c_void_p, _parent: object) -> None:
    destroy(pointer)
    pointer.value = None


@dataclass(frozen=True)
class Operand:
    shape: tuple[int, ...]
    word: np.dtype[np.unsignedinteger[Any]]
    moduli: tuple[int, ...]
    # Of an operand without moduli, whose last axis is the words of an integer.
    integers: range | None = field(default=None, repr=False)


class Bundle(Handle):
    def __init__(self, data: bytes) -> None:
        self.requires_cubin = False  # for the modules that are made of it
        library = _library()
        super().__init__(library.rs_bundle_destroy, None)
        check(library.rs_bundle_open_memory(data, len(data), byref(self.pointer)))
        self.data = data
        inputs = library.rs_bundle_input_count(self.pointer)
        outputs = library.rs_bundle_output_count(self.pointer)
        self.inputs = [self._operand(i) for i in range(inputs)]
        self.outputs = [self._operand(inputs + i) for i in range(outputs)]

    def describe(self) -> dict[str, Any]:
        try:
            return dict(json.loads(_library().rs_bundle_description(self.pointer)))
        except (RecursionError, TypeError, ValueError):
            raise errors.BundleError("the bundle is damaged: its description is not JSON") from None

    def new_outputs(self) -> list[Array]:
        return [np.empty(operand.shape, operand.word) for operand in self.outputs]

    @functools.cached_property
    def needs_gpu(self) -> bool:
        return str(self.describe().get("target")).startswith("sm_")

    def _operand(self, index: int) -> Operand:
        operand = _library().rs_bundle_operand(self.pointer, index).contents
        shape = tuple(operand.shape[: operand.rank])
        word = np.dtype(f"u{operand.word_bytes}")
        if operand.moduli:
            return Operand(shape, word, tuple(operand.moduli[: shape[-2]]))
        stop = 1 << operand.bits - operand.is_signed
        if operand.largest:
            stop = int.from_bytes(ctypes.string_at(operand.largest, 8 * shape[-1]), "little") + 1
        return Operand(shape, word, (), range(-stop if operand.is_signed else 0, stop))


class Module(Handle):
    def __init__(self, bundle: Bundle, gpu: int = 0) -> None:
        super().__init__(_library().rs_module_destroy, bundle)
        messages: list[bytes] = []
        options = _ModuleOptions(
            size=ctypes.sizeof(_ModuleOptions),
            device=gpu,
            requires_cubin=bundle.requires_cubin,
            warn=_Warn(messages.append),
        )
        check(_library().rs_module_create(bundle.pointer, byref(options), byref(self.pointer)))
        for message in messages:
            warnings.warn(message.decode(errors="replace"), RuntimeWarning, stacklevel=2)

    @contextmanager
    def resident(self, array: Array) -> Iterator[int]:
        """Copy a dense array to where the module runs, and give its address there."""
        library = _library()
        memory = c_void_p()
        check(library.rs_module_allocate(self.pointer, array.nbytes, byref(memory)))
        try:
            self.upload(memory.value or 0, array)
            yield memory.value or 0
        finally:
            library.rs_module_free(self.pointer, memory)

    def upload(self, address: int, array: Array) -> None:
        check(_library().rs_module_upload(self.pointer, address, array.ctypes.data, array.nbytes))

    def download(self, array: Array, address: int) -> None:
        check(_library().rs_module_download(self.pointer, array.ctypes.data, address, array.nbytes))


class Execution(Handle):
    def __init__(
        self, module: Module, threads: int, replay: str = "auto", stream: Stream | None = None
    ) -> None:
        super().__init__(_library().rs_execution_destroy, (module, stream))
        options = _ExecutionOptions(
            size=ctypes.sizeof(_ExecutionOptions),
            stream=stream and stream.handle,
            threads=threads,
            replay=REPLAYS.index(replay),
        )
        check(_library().rs_execution_create(module.pointer, byref(options), byref(self.pointer)))

    def launch(self, addresses: Sequence[int]) -> None:
        """Start one call on resident operands, inputs first."""
        pointers = (c_void_p * len(addresses))(*addresses)
        check(_library().rs_execution_launch(self.pointer, pointers, len(pointers)))

    def run(self, operands: Sequence[Array]) -> None:
        """Make one call on dense host arrays, inputs first."""
        pointers = pointers_to(operands)
        check(_library().rs_execution_run(self.pointer, pointers, len(pointers)))

    def time(self, addresses: Sequence[int], calls: int) -> float:
        """The mean microseconds of back-to-back calls on resident operands."""
        pointers = (c_void_p * len(addresses))(*addresses)
        mean = c_double()
        check(
            _library().rs_execution_time(self.pointer, pointers, len(pointers), calls, byref(mean))
        )
        return mean.value

    def time_launches(self, addresses: Sequence[int], calls: int, launches: int) -> list[float]:
        """The mean microseconds of each launch, when none overlaps another."""
        pointers = (c_void_p * len(addresses))(*addresses)
        means = (c_double * launches)()
        time = _library().rs_execution_time_launches
        check(time(self.pointer, pointers, len(pointers), calls, means, launches))
        return list(means)


def check_gpu(gpu: object) -> int:
    if not isinstance(gpu, int | np.integer) or not 0 <= gpu < 1 << 31:
        raise errors.ParameterError(f"a GPU is named by its ordinal, such as 0, not by {gpu!r}")
    return int(gpu)


def check_gpus(gpus: object) -> list[int]:
    if not isinstance(gpus, Sequence) or not 1 <= len(gpus) <= _MOST_DEVICES:
        raise errors.ParameterError(f"gpus must be a list of 1 to {_MOST_DEVICES} ordinals")
    return [check_gpu(gpu) for gpu in gpus]


def check_threads(threads: object) -> int:
    if not isinstance(threads, int | np.integer) or not 1 <= threads <= MAX_THREADS:
        raise errors.ParameterError(f"threads must be from 1 to {MAX_THREADS}, not {threads!r}")
    return int(threads)
