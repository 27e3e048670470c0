"""Hand-made bundles and a bare binding, to test libringsmith without the compiler."""

from __future__ import annotations

import atexit
import ctypes
import functools
import platform
import shutil
import struct
import subprocess
import tempfile
import zlib
from array import array
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from ctypes import byref, c_int, c_size_t, c_void_p
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

import pytest

from ringsmith._base import tools

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]

CPU, EMULATOR, CUDA = range(3)
NEON = 4
HOST_ISA = NEON if platform.machine() == "aarch64" else 0
NUMBER, OPERAND, WORKSPACE, TABLES = range(4)
MODULUS = 2**61 - 1


class Status(IntEnum):
    OK = 0
    INVALID_ARGUMENT = 1
    INVALID_BUNDLE = 2
    UNAVAILABLE = 3
    INCOMPATIBLE = 4
    OUT_OF_MEMORY = 5
    IO_ERROR = 6
    DEVICE_ERROR = 7
    KERNEL_FAULT = 8


class Section(IntEnum):
    TARGET = 1
    DESCRIPTION = 2
    STRINGS = 3
    MODULI = 4
    OPERANDS = 5
    KERNELS = 6
    LAUNCHES = 7
    ARGUMENTS = 8
    DEPENDENCIES = 9
    CODE = 10
    CUBIN = 11
    CONSTANTS = 12


@functools.cache
def scratch_folder() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="ringsmith-runtime-"))
    atexit.register(shutil.rmtree, folder)
    return folder


def compile_library(source: str, output: Path, *flags: str) -> Path:
    command = ["cc", "-std=c11", "-O1", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", *flags]
    includes = [f"-I{ROOT}/runtime/{folder}" for folder in ("include", "core", "cuda")]
    subprocess.run([*command, *includes, HERE / source, "-o", output], check=True)
    return output


@functools.cache
def host_code(*flags: str) -> bytes:
    return compile_library("kernels.c", scratch_folder() / "kernels.so", *flags).read_bytes()


@functools.cache
def library_path() -> Path:
    return tools.native("libringsmith.so")


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(library_path()))
    loaded.rs_error_message.restype = ctypes.c_char_p
    loaded.rs_bundle_description.restype = ctypes.c_char_p
    loaded.rs_bundle_operand.restype = ctypes.POINTER(OperandView)
    return loaded


class OperandView(ctypes.Structure):
    _fields_ = (
        ("word_bytes", c_size_t),
        ("bytes", c_size_t),
        ("rank", c_size_t),
        ("shape", ctypes.POINTER(ctypes.c_uint64)),
        ("moduli", ctypes.POINTER(ctypes.c_uint64)),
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


class ModuleOptions(ctypes.Structure):
    """As in release 0.1.0, whose programs go on passing this shorter structure."""

    _fields_ = (("size", c_size_t), ("device", c_int), ("context", c_void_p))


class ExecutionOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("stream", c_void_p),
        ("workspace", c_void_p),
        ("threads", c_int),
        ("replay", c_int),
    )


@dataclass
class Operand:
    shape: Sequence[int]
    is_output: int = 0
    word_bytes: int = 8
    first_modulus: int = 0


WAITS = 1  # a kernel's flag


@dataclass
class Kernel:
    name: str
    threads: int = 1
    shared_bytes: int = 0
    scratch_bytes: int = 64
    flags: int = 0
    cluster: int = 0


@dataclass
class Launch:
    kernel: int
    arguments: Sequence[tuple[int, int, int]]  # kind, index, value
    grid: tuple[int, int, int] = (1, 1, 1)
    after: Sequence[int] = ()
    device: int = 0


@dataclass
class Plan:
    """A bundle, written independently of the compiler's writer."""

    code: bytes
    operands: list[Operand]
    kernels: list[Kernel]
    launches: list[Launch]
    moduli: list[int] = field(default_factory=lambda: [MODULUS] * 2)
    backend: int = CPU
    architecture: int = HOST_ISA
    ptx_version: int = 0
    setup_count: int = 0
    table_bytes: int = 0
    workspace_bytes: int = 0
    cubin: bytes = b""
    constants: bytes = b""
    description: bytes = b'{"name": "test"}'

    def sections(self) -> dict[int, bytes]:
        parts: dict[int, bytes] = dict.fromkeys(Section, b"")
        parts[Section.TARGET] = struct.pack(
            "<4I2Q",
            *(self.backend, self.architecture, self.ptx_version, self.setup_count),
            *(self.table_bytes, self.workspace_bytes),
        )
        parts[Section.DESCRIPTION] = self.description
        parts[Section.MODULI] = array("Q", self.moduli).tobytes()
        parts[Section.CODE] = self.code
        parts[Section.CUBIN] = self.cubin
        parts[Section.CONSTANTS] = self.constants
        for operand in self.operands:
            parts[Section.OPERANDS] += struct.pack(
                "<4I8Q",
                *(operand.is_output, operand.word_bytes, len(operand.shape), operand.first_modulus),
                *[*operand.shape, *[0] * 8][:8],
            )
        for kernel in self.kernels:
            parts[Section.KERNELS] += struct.pack(
                "<4IQI4x",
                *(len(parts[Section.STRINGS]), kernel.flags, kernel.threads),
                *(kernel.shared_bytes, kernel.scratch_bytes, kernel.cluster),
            )
            parts[Section.STRINGS] += kernel.name.encode() + b"\0"
        for launch in self.launches:
            parts[Section.LAUNCHES] += struct.pack(
                "<9I4x",
                *(launch.kernel, launch.device, *launch.grid),
                *(len(parts[Section.ARGUMENTS]) // 16, len(launch.arguments)),
                *(len(parts[Section.DEPENDENCIES]) // 4, len(launch.after)),
            )
            parts[Section.ARGUMENTS] += b"".join(struct.pack("<2IQ", *a) for a in launch.arguments)
            parts[Section.DEPENDENCIES] += array("I", launch.after).tobytes()
        return parts

    def __bytes__(self) -> bytes:
        return pack(self.sections())


def pack(sections: dict[int, bytes]) -> bytes:
    start = 32 + 24 * len(sections)
    table = body = b""
    for kind, content in sections.items():
        table += struct.pack("<3Q", kind, start + len(body), len(content))
        body += content + bytes(-len(content) % 8)
    header = struct.pack("<8s2I2Q", b"\x89RSK\r\n\x1a\n", 1, 0, start + len(body), len(sections))
    return seal(header + table + body)


def seal(data: bytes) -> bytes:
    """Make the checksum right."""
    return data[:12] + struct.pack("<I", zlib.crc32(data[16:])) + data[16:]


def affine_plan(*flags: str) -> Plan:
    """output[i] = input[i] + 2 * STEP * i on 24 words, through the tables and the workspace."""
    grid = (4, 3, 2)
    tables, workspace = (TABLES, 0, 0), (WORKSPACE, 0, 16)
    return Plan(
        code=host_code(*flags),
        operands=[Operand((3, 2, 4)), Operand((3, 2, 4), is_output=1)],
        kernels=[Kernel("ramp"), Kernel("add")],
        launches=[
            Launch(0, [tables, (NUMBER, 0, 24)]),
            Launch(1, [workspace, (OPERAND, 0, 0), tables], grid),
            Launch(1, [(OPERAND, 1, 0), workspace, tables], grid, after=[1]),
        ],
        setup_count=1,
        table_bytes=24 * 8,
        workspace_bytes=16 + 24 * 8,
    )


class StatusError(Exception):
    def __init__(self, status: int) -> None:
        super().__init__(library().rs_error_message().decode())
        self.status = Status(status)


def call(name: str, *arguments: object) -> None:
    if status := getattr(library(), name)(*arguments):
        raise StatusError(status)


@contextmanager
def fails(status: Status, pattern: str) -> Iterator[None]:
    with pytest.raises(StatusError, match=pattern) as caught:
        yield
    assert caught.value.status == status


@contextmanager
def handle(create: str, destroy: str, *arguments: object) -> Iterator[c_void_p]:
    made = c_void_p()
    call(create, *arguments, byref(made))
    try:
        yield made
    finally:
        getattr(library(), destroy)(made)


@contextmanager
def open_bundle(data: bytes | Plan) -> Iterator[c_void_p]:
    data = bytes(data)
    with handle("rs_bundle_open_memory", "rs_bundle_destroy", data, c_size_t(len(data))) as bundle:
        yield bundle


@contextmanager
def open_module(plan: Plan, **options: int) -> Iterator[c_void_p]:
    settings = byref(ModuleOptions(ctypes.sizeof(ModuleOptions), **options))
    with (
        open_bundle(plan) as bundle,
        handle("rs_module_create", "rs_module_destroy", bundle, settings) as module,
    ):
        yield module


@dataclass
class Execution:
    module: c_void_p
    handle: c_void_p
    cleanup: ExitStack

    def allocate(self, size: int) -> int:
        memory = c_void_p()
        call("rs_module_allocate", self.module, c_size_t(size), byref(memory))
        self.cleanup.callback(library().rs_module_free, self.module, memory)
        assert memory.value is not None
        return memory.value

    def on_addresses(self, name: str, addresses: Sequence[int], *rest: object) -> None:
        count = len(addresses)
        call(name, self.handle, (c_void_p * count)(*addresses), c_size_t(count), *rest)

    def launch(self, *addresses: int) -> None:
        self.on_addresses("rs_execution_launch", addresses)

    def run(self, *arrays: array[int]) -> None:
        self.on_addresses("rs_execution_run", [words.buffer_info()[0] for words in arrays])

    def time(self, calls: int, *addresses: int) -> float:
        mean = ctypes.c_double()
        self.on_addresses("rs_execution_time", addresses, c_size_t(calls), byref(mean))
        return mean.value

    def time_launches(self, calls: int, launches: int, *addresses: int) -> list[float]:
        means = (ctypes.c_double * launches)(*[-1e9] * launches)
        rest = c_size_t(calls), means, c_size_t(launches)
        self.on_addresses("rs_execution_time_launches", addresses, *rest)
        return list(means)


@contextmanager
def open_execution(source: Plan | c_void_p, **options: int) -> Iterator[Execution]:
    settings = byref(ExecutionOptions(ctypes.sizeof(ExecutionOptions), **options))
    with ExitStack() as stack:
        module = stack.enter_context(open_module(source)) if isinstance(source, Plan) else source
        made = handle("rs_execution_create", "rs_execution_destroy", module, settings)
        yield Execution(module, stack.enter_context(made), stack)


def zeros(count: int) -> array[int]:
    return array("Q", [0] * count)
