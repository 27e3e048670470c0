# Each target installs and builds what it needs. docs/guide/building.md describes them.

BUILD = build
# The folder that holds bin/clang and lib/cmake/mlir. Empty: find or install LLVM 22.
LLVM =
# Compile jobs at a time. Empty: as many as the cores and the memory allow.
JOBS =
# The Python version of the machine that `make pack` packs for.
GPU_PYTHON = 3.12
# How long `make fuzz` runs each fuzzer.
FUZZ_SECONDS = 60

export RINGSMITH_BUILD = $(BUILD)
export RINGSMITH_LLVM = $(LLVM)
export RINGSMITH_JOBS = $(JOBS)

.PHONY: all demo test lint format pack wheel fuzz
.NOTPARALLEL:

all:
	@scripts/install.sh build
	@scripts/build.sh

demo: all
	@.venv/bin/ringsmith demo

test:
	@scripts/install.sh build test
	@scripts/build.sh
	@scripts/test.sh

lint:
	@scripts/install.sh build lint
	@scripts/build.sh
	@scripts/lint.sh

format:
	@scripts/install.sh build lint
	@scripts/format.sh

fuzz:
	@scripts/install.sh build test
	@scripts/build.sh
	@scripts/fuzz.sh -max_total_time=$(FUZZ_SECONDS) bundle seal interop schedule checker dialects

wheel: all
	@scripts/wheel.sh

pack:
	@scripts/install.sh build pack
	@scripts/build.sh
	@scripts/pack.sh "$(GPU_PYTHON)"
