"""lit test/lit [--param build=FOLDER] [--param llvm=FOLDER]"""

import os
from pathlib import Path

import lit.formats

here = Path(__file__).resolve().parent
root = here.parent.parent
conda = root / ".toolchain"
installed = conda if (conda / "bin/mlir-tblgen").exists() else "/usr/lib/llvm-22"
build = Path(lit_config.params.get("build", root / "build")).resolve()
llvm = Path(lit_config.params.get("llvm", installed)).resolve()

config.name = "Ringsmith"
config.suffixes = [".mlir"]
config.excludes = ["Inputs"]
config.test_format = lit.formats.ShTest()
config.test_source_root = str(here)
config.test_exec_root = str(build / "test/lit")

# conda-forge keeps FileCheck, not and split-file in libexec.
folders = [build / "bin", llvm / "bin", llvm / "libexec/llvm"]
config.environment["PATH"] = os.pathsep.join([*map(str, folders), config.environment["PATH"]])

# %{before:PASS} stands for the passes that come before PASS, for inputs too long to write by hand.
pipeline = [
    "poly-check-program",
    "poly-separate-parts",
    "poly-place-transforms",
    "tile-split-transforms",
    "tile-fold-constants",
    "tile-truncate-transforms",
    "tile-select-arithmetic",
    "tile-fuse",
    "tile-assign-layouts",
    "tile-plan-buffers",
    "tile-distribute",
    "modarith-merge-products",
    "modarith-place-corrections",
]
for position, name in enumerate(pipeline):
    flags = " ".join(f"--{earlier}" for earlier in pipeline[:position])
    config.substitutions.append((f"%{{before:{name}}}", flags))
