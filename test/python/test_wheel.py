"""The wheel, packed from the finished build and installed outside the source tree."""

import importlib.util
import os
import platform
import re
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from ringsmith._base import tools

ROOT = Path(__file__).parents[2]
SYSTEM_LIBRARIES = re.compile(r"(lib(c|m|dl|rt|pthread|gcc_s|z)|ld-linux[-\w]*)\.so\.\d")
LOADS_THE_FORMATS = (
    "from ringsmith._formats.seal_files import native; native.library();"
    "from ringsmith._formats.interop import native; native.library_of(b'')"
)
NOTICES = {
    **dict.fromkeys(["LLVM", "MLIR", "LLD"], "TERMS AND CONDITIONS FOR USE, REPRODUCTION"),
    "libstdc++": "GCC RUNTIME LIBRARY EXCEPTION",
    "zstd": "Redistributions in binary form",
}


def succeed(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(folder):
    """A new environment with the wheel, which borrows only the wheel's dependencies from ours."""
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    offline = ["--no-deps", "--no-index"]
    succeed(
        sys.executable, ROOT / "scripts/make_wheel.py", tools.cmake_package().parents[2], folder
    )
    (wheel,) = folder.glob("ringsmith-*-py3-none-manylinux_*.whl")
    venv.create(folder / "venv", symlinks=True)
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    target = ["--python", folder / "venv/bin/python"]
    succeed(*pip, *target, "install", *offline, wheel, env=variables)
    (packages,) = folder.glob("venv/lib/*/site-packages")
    for name in ("numpy", "scipy", "jinja2", "markupsafe"):
        origin = Path(importlib.util.find_spec(name).origin).parent
        (packages / name).symlink_to(origin)
    return packages / "ringsmith"


def test_the_installed_wheel_stands_alone(tmp_path):
    if not (tools.cmake_package().parents[2] / "bin/ringsmith-compile").exists():
        pytest.skip("this needs a whole build")
    package = install(tmp_path)

    programs = [path for path in package.glob("_native/bin/*") if path.suffix != ".json"]
    binaries = [*programs, *package.glob("_native/lib/*.so")]
    assert len(binaries) == 5
    (zstd,) = package.parent.glob("ringsmith.libs/*")
    for binary in binaries:
        section = succeed("readelf", "--dynamic", binary)
        assert all(path.startswith("$ORIGIN/") for path in re.findall(r"PATH.*\[(.*)\]", section))
        for library in set(re.findall(r"\(NEEDED\).*\[(.*)\]", section)) - {zstd.name}:
            assert SYSTEM_LIBRARIES.fullmatch(library), f"{binary.name} needs {library}"
    (wheel,) = tmp_path.glob("*.whl")
    if platform.libc_ver()[1] == "2.36":  # Later headers choose later symbols.
        assert int(re.search(r"manylinux_2_(\d+)_", wheel.name)[1]) <= 34
    (notices,) = package.parent.glob("ringsmith-*.dist-info/licenses/third-party")
    for name, words in NOTICES.items():
        assert any(words in path.read_text("utf-8") for path in (notices / name).iterdir()), name
    assert {path.name for path in (package / "_native").iterdir()} == {"bin", "include", "lib"}

    def ringsmith(line):
        # With nothing on PATH, no compiler, linker or assembler can be used.
        command = [tmp_path / "venv/bin/ringsmith", *line.split()]
        return succeed(*command, cwd=tmp_path, env={"PATH": "", "HOME": str(tmp_path)})

    assert "Correct" in ringsmith("demo")
    ringsmith("compile poly.ntt --n 64 --bits 30 --target sm_90 -o ntt.rsk")
    ringsmith("check ntt.rsk")
    succeed(tmp_path / "venv/bin/python", "-I", "-c", LOADS_THE_FORMATS)
    ringsmith("inspect ntt.rsk --html ntt.html")
    ringsmith("export ntt.rsk -o ntt")
    cmake_dir = Path(ringsmith("--cmake-dir").strip())
    assert cmake_dir.is_relative_to(package.resolve())
    assert not any(str(ROOT) in file.read_text() for file in cmake_dir.iterdir())
    succeed("cmake", "-S", "ntt", "-B", "build", f"-DRingsmith_DIR={cmake_dir}", cwd=tmp_path)
    succeed("cmake", "--build", "build", cwd=tmp_path)
