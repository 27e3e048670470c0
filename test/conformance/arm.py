"""Runs bundles on the runtime for AArch64, cross-compiled and under qemu-user."""

import functools
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs
from ringsmith._runtime.bare_kernel import bundle_of
from ringsmith._runtime.binding import Array
from ringsmith._serving.kernel import request_of

ROOT = Path(__file__).parents[2]
_LIBRARIES = Path("/usr/aarch64-linux-gnu")


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="ringsmith-arm-")


def compile_c(*arguments: object) -> None:
    command = ["clang-22", "--target=aarch64-linux-gnu", "-fuse-ld=lld", *map(str, arguments)]
    subprocess.run(command, check=True)


@functools.cache
def _runner() -> Path:
    if not (shutil.which("qemu-aarch64") and shutil.which("clang-22") and _LIBRARIES.exists()):
        pytest.skip("needs qemu-user, clang-22 and Debian's C library for AArch64")
    build = Path(_scratch().name)
    toolchain = f"--toolchain={ROOT}/runtime/cmake/aarch64.cmake"
    for step in (
        ["-S", ROOT / "runtime", "-B", build, "-GNinja", toolchain, "-DRINGSMITH_SEAL_FILES=OFF"],
        ["--build", build],
    ):
        subprocess.run(["cmake", *step], check=True, stdout=subprocess.DEVNULL)
    source, program = Path(__file__).with_name("run_bundle.c"), build / "run_bundle"
    compile_c(source, f"-I{ROOT}/runtime/include", build / "lib/libringsmith.a", "-o", program)
    return program


def run(
    kernel: rs.Kernel, inputs: Sequence[Array], threads: int = 1, **variables: str
) -> list[Array]:
    runner = _runner()
    kernel.save(bundle := runner.with_name("kernel.rsk"))
    done = subprocess.run(
        ["qemu-aarch64", "-L", _LIBRARIES, runner, bundle, str(threads)],
        input=b"".join(array.tobytes() for array in inputs),
        capture_output=True,
        check=False,
        env={**os.environ, **variables},
    )
    if done.returncode != 0:
        raise rs.DeviceError(done.stderr.decode())
    outputs, start = bundle_of(kernel).new_outputs(), 0
    for output in outputs:
        output.flat = np.frombuffer(done.stdout, output.dtype, output.size, start)
        start += output.nbytes
    return outputs


def take_calls(patch: pytest.MonkeyPatch) -> None:
    """Send every call of a kernel for NEON there."""
    native = rs.Kernel._run

    def call(kernel, inputs, threads, stream=None):
        if kernel.description["target"] != "neon":
            return native(kernel, inputs, threads, stream)
        request = request_of(kernel, inputs)
        return request.answer(run(kernel, [np.asarray(x) for x in request.arrays], threads))

    patch.setattr(rs.Kernel, "_run", call)
