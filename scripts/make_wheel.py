"""`make_wheel.py BUILD FOLDER` packs a finished build as a manylinux wheel, with its notices."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def libraries(build: Path) -> dict[str, Path]:
    """A file of each library whose code is in the wheel. auditwheel copies zstd in."""
    settings = (build / "CMakeCache.txt").read_text("utf-8")
    cache = dict(re.findall(r"^(\w+):\w+=(.*)$", settings, re.MULTILINE))
    llvm, compiler = Path(cache["MLIR_DIR"]).parents[1], cache["CMAKE_CXX_COMPILER"]
    return {
        "LLVM": llvm / "libLLVMSupport.a",
        "MLIR": llvm / "libMLIRIR.a",
        "LLD": llvm / "liblldELF.a",
        "libstdc++": Path(output_of(compiler, "-print-file-name=libstdc++.a")),
        "zstd": Path(cache["RINGSMITH_ZSTD"]),
    }


def notices(name: str, library: Path) -> list[Path]:
    """The licence files of the package, conda's or Debian's, that installed this file."""
    for prefix in library.parents:
        for record in prefix.glob("conda-meta/*.json"):
            package = json.loads(record.read_bytes())
            if str(library.relative_to(prefix)) in package["files"]:
                unpacked = Path(package["extracted_package_dir"])
                folders = [unpacked / "info/licenses", prefix / "share/licenses" / name]
                return [path for each in folders for path in each.rglob("*") if path.is_file()]
    owner = output_of("dpkg-query", "--search", library).partition(":")[0]
    notice = Path("/usr/share/doc", owner, "copyright")
    # Debian's notices refer to the longer licences, and do not hold them.
    cited = re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice.read_text("utf-8"))
    return [notice, *sorted({Path(path).resolve() for path in cited})]


def copy_notices(build: Path, folder: Path) -> None:
    for name, library in libraries(build).items():
        try:
            found = notices(name, library.resolve())
        except (OSError, subprocess.CalledProcessError):
            found = []
        if not found:
            sys.exit(f"error: no installed package has the licence of {library}")
        (folder / name).mkdir(parents=True)
        for notice in found:
            shutil.copyfile(notice, folder / name / notice.name)


def main(build: Path, destination: Path) -> None:
    # auditwheel runs patchelf, which pip has put beside this Python.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        copy_notices(build, work / "notices")
        settings = {"RINGSMITH_BUILT": build, "RINGSMITH_NOTICES": work / "notices"}
        pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", "wheel"]
        pip += ["--no-deps", "--no-index", "--no-build-isolation", f"--wheel-dir={work}"]
        pip += [f"--config-settings=cmake.define.{key}={path}" for key, path in settings.items()]
        output_of(*pip, ROOT)
        # The tag is that of the oldest glibc with every symbol that the binaries use.
        (wheel,) = work.glob("*.whl")
        output_of(sys.executable, "-m", "auditwheel", "repair", "--wheel-dir", destination, wheel)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
