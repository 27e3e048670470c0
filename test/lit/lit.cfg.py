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
