"""Runs tests against a stand-in for the CUDA driver."""

import ctypes
import functools
import importlib
import importlib.util
import os
import subprocess
import sys
from collections.abc import Callable
from ctypes import byref, c_int, c_void_p
from pathlib import Path

import pytest
import runtime_support as support

CUDA_13, CUDA_11_4 = 13000, 11040


def cuda_include_flag() -> str:
    package = importlib.util.find_spec("nvidia")
    for folder in (package and package.submodule_search_locations) or []:
        if (header := Path(folder) / "cu13/include/cuda.h").exists():
            return f"-isystem{header.parent}"
    pytest.skip("cuda.h is missing: install nvidia-cuda-runtime")


@functools.cache
def mock_path(version: int) -> Path:
    flags = [cuda_include_flag(), f"-DMOCK_VERSION={version}", "-Wl,-soname,libcuda.so.1"]
    flags.append(str(support.HERE / "mock_cuda_streams.c"))
    folder = support.scratch_folder() / str(version)
    folder.mkdir()
    return support.compile_library("mock_cuda.c", folder / "libcuda.so.1", *flags)


class Driver:
    """The mock. Once it is loaded, the loader gives it to whoever asks for libcuda.so.1."""

    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)

    def __getitem__(self, name: str) -> int:
        return c_int.in_dll(self.library, f"mock_{name}").value

    def __setitem__(self, name: str, value: int) -> None:
        c_int.in_dll(self.library, f"mock_{name}").value = value

    def context(self, name: str) -> int:
        return ctypes.addressof(c_int.in_dll(self.library, f"mock_{name}_context"))

    def call(self, name: str, *pointers: int, gpu: int = 0) -> int | None:
        """Call one of the mock's functions as another library would, in a GPU's context."""
        context, function = c_void_p(), self.library[name]
        self.library.cuDevicePrimaryCtxRetain(byref(context), gpu)
        self.library.cuCtxPushCurrent_v2(context)
        function.restype = c_void_p
        result = function(*map(c_void_p, pointers))
        self.library.cuCtxPopCurrent_v2(byref(context))
        return result

    def new_stream(self, gpu: int = 0) -> int:
        stream = c_void_p()
        self.call("cuStreamCreate", ctypes.addressof(stream), 1, gpu=gpu)
        return stream.value

    def take(self, *verbs: str) -> list[str]:
        """Empty the log, and give the lines that start with one of `verbs`."""
        log = (ctypes.c_char * 2**16).in_dll(self.library, "mock_log")
        self.library.mock_lock()  # A queue's thread may be writing to it.
        text, log.value = log.value, b""
        self.library.mock_unlock(None)
        lines = text.decode().splitlines()
        return [line for line in lines if line.split()[0] in verbs]

    def take_runs(self) -> list[list[str]]:
        """Give the manner, kernel, geometry, two arguments and stream of each kernel run."""
        return [line.split()[1:] for line in self.take("run")]


def increment_plan(n: int = 4) -> support.Plan:
    """output = input 0 + 1, on two limbs. Input 1 stands for a key, and is not read."""
    shape, operand = (2, n), support.OPERAND
    return support.Plan(
        code=b"ptx\0",
        operands=[support.Operand(shape, is_output=i) for i in (0, 0, 1)],
        kernels=[support.Kernel("increment")],
        launches=[support.Launch(0, [(operand, 0, 0), (operand, 2, 0)], (2 * n, 1, 1))],
        backend=support.CUDA,
        architecture=90,
        description=b'{"name": "increment", "target": "sm_90"}',
    )


def with_driver(
    version: int = CUDA_13, *, keeps_objects: bool = False
) -> Callable[[Callable[[Driver], None]], Callable[[], None]]:
    """Run a test in a process of its own, since a process opens the driver once and for all."""

    def decorate(scenario: Callable[[Driver], None]) -> Callable[[], None]:
        def test() -> None:
            file = Path(scenario.__code__.co_filename).stem
            arguments = [file, scenario.__name__, mock_path(version)]
            # So that the child which looks for a GPU finds the mock too.
            environment = {**os.environ, "LD_LIBRARY_PATH": str(mock_path(version).parent)}
            command = [sys.executable, __file__, *map(str, arguments)]
            subprocess.run(command, env=environment, check=True)

        def run(driver: Driver) -> None:
            scenario(driver)
            assert keeps_objects or driver["live_objects"] == 0
            assert driver["context_depth"] == 0

        test.run = run
        return test

    return decorate


def run_scenario(file: str, name: str, mock: str) -> None:
    getattr(importlib.import_module(file), name).run(Driver(mock))


if __name__ == "__main__":
    run_scenario(*sys.argv[1:])
