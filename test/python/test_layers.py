"""The build refuses an include against the direction of the compiler's layers."""

import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
USED = ["compiler/Transforms/Tile", "compiler/Support", "dialects/Tile", "runtime/include"]


def check(folder, *headers):
    """Check a library of one file for each header, as its build does."""
    files = [folder / f"File{number}.cpp" for number in range(len(headers))]
    for file, header in zip(files, headers, strict=True):
        file.write_text(f'// A pass.\n#include "compiler/Support/Pass.h"\n#include "{header}"\n')
    lists = [f"-DFILES={';'.join(map(str, files))}", f"-DFOLDERS={';'.join(USED)}"]
    command = ["cmake", *lists, "-P", ROOT / "cmake/CheckIncludes.cmake"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_used_folders_and_other_projects_may_be_included(tmp_path):
    done = check(tmp_path, *(f"{folder}/Header.h" for folder in USED), "mlir/IR/Builders.h")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "folder",
    [
        "compiler/Conversion/TileToThread",
        "compiler/Transforms",
        "compiler/Transforms/Tile/Inner",
        "dialects/Wide",
        "runtime/core",
    ],
)
def test_any_other_folder_is_refused(tmp_path, folder):
    done = check(tmp_path, "dialects/Tile/Tile.h", f"{folder}/Header.h")
    assert done.returncode != 0
    message = " ".join(done.stderr.split())  # CMake wraps its messages.
    assert f'File1.cpp has #include "{folder}/Header.h"' in message
    assert message.endswith(f"its library does not use {folder}")
