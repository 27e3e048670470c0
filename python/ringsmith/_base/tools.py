"""Finds Ringsmith's native parts and NVIDIA's assembler and disassembler."""

import functools
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from ringsmith._base.errors import Error

_NATIVE = Path(__file__).parents[1] / "_native"


def native(name: str) -> Path:
    """A source tree has links into its build folder, and a wheel has an installation."""
    for path in (_NATIVE / name, _NATIVE / "bin" / name, _NATIVE / "lib" / name):
        if path.exists():
            return path
    raise Error(f"{_NATIVE / name} is missing; run `make` in Ringsmith's source tree to build it")


def cmake_package() -> Path:
    """The folder of RingsmithConfig.cmake, which lies beside the runtime."""
    return native("libringsmith.so").resolve().parent / "cmake" / "Ringsmith"


def assembler(target: str) -> Path | None:
    """The first ptxas that knows this target, such as `sm_90`."""
    return next(_capable("ptxas", target), None)


def disassembler(target: str, release: int = 0) -> Path | None:
    """The first nvdisasm that knows this target and is of this major CUDA release or later."""
    tools = _capable("nvdisasm", target.replace("sm_", "SM"))
    return next((tool for tool in tools if _release(tool) >= release), None)


def assembler_and_disassembler(target: str) -> tuple[Path, Path] | None:
    """A ptxas and an nvdisasm that reads its output. Machine code is of no use unchecked."""
    for ptxas in _capable("ptxas", target):
        if nvdisasm := disassembler(target, _release(ptxas)):
            return ptxas, nvdisasm
    return None


def _capable(name: str, chip: str) -> Iterator[Path]:
    """Yield the tools whose help lists the chip: from PATH, CUDA_HOME, then NVIDIA's wheels."""
    candidates = []
    if found := shutil.which(name):
        candidates.append(Path(found))
    if home := os.environ.get("CUDA_HOME"):
        candidates.append(Path(home, "bin", name))
    for folder in filter(None, sys.path):
        candidates += sorted(Path(folder).glob(f"nvidia/*/bin/{name}"))
    return (
        tool
        for tool in candidates
        if os.access(tool, os.X_OK) and f"'{chip}'" in _ask(tool, "--help")
    )


def _release(tool: Path) -> int:
    match = re.search(r"release (\d+)", _ask(tool, "--version"))
    return int(match[1]) if match else 0


@functools.cache
def _ask(tool: Path, flag: str) -> str:
    try:
        answer = subprocess.run([tool, flag], capture_output=True, check=False, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return answer.stdout.decode(errors="replace")
