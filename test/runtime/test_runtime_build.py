"""The runtime as a C user builds it from source."""

import subprocess
from pathlib import Path

from runtime_support import ROOT, library_path


def exported(library: Path) -> set[str]:
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return {line.split()[-1] for line in listing.splitlines()}


def test_serving_can_be_left_out(tmp_path: Path) -> None:
    options = ["-DRINGSMITH_SERVING=OFF", "-DRINGSMITH_SEAL_FILES=OFF"]
    options.append("-DCMAKE_SHARED_LINKER_FLAGS=-Wl,--no-undefined")
    for step in (
        ["-S", ROOT / "runtime", "-B", tmp_path, "-GNinja", *options],
        ["--build", tmp_path, "--parallel", "1"],
    ):
        subprocess.run(["cmake", *step], check=True, stdout=subprocess.DEVNULL)
    expected = {name for name in exported(library_path()) if not name.startswith("rs_queue_")}
    assert exported(tmp_path / "lib/libringsmith.so") == expected
