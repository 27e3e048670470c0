#!/usr/bin/env bash
# Runs the runtime's tests on builds of it under ASan with UBSan, and under TSan.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# sanitized SANITIZERS LIBRARY ARGUMENT... runs pytest on a copy of the package with that build.
sanitized() {
  local folder=$build/$2
  cmake -S runtime -B "$folder" -G Ninja --log-level=WARNING -DCMAKE_C_COMPILER=cc \
    -DCMAKE_C_FLAGS="-g -fsanitize=$1 -fno-sanitize-recover=all" >/dev/null &&
    cmake --build "$folder" --parallel "$(compile_jobs)" >/dev/null || return
  rm -rf "$folder/ringsmith"
  cp --recursive --dereference --symbolic-link "$root/python/ringsmith" "$folder"
  ln --symbolic --force "$folder"/lib/*.so "$folder/ringsmith/_native"
  # TSan needs the addresses that older kernels gave. Python frees little when it exits, and a
  # sanitizer's own records hide how much memory the runtime takes.
  setarch --addr-no-randomize env PYTHONPATH="$folder" \
    LD_PRELOAD="$(cc -print-file-name="lib$2.so") libstdc++.so.6" \
    ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
    TSAN_OPTIONS=halt_on_error=1:allocator_may_return_null=1 \
    .venv/bin/python -m pytest --quiet --capture=sys -p no:cacheprovider \
    -m 'not measures_memory and not forks and not compiles' "${@:3}"
}

# The tests for Jetson and of building make builds of their own.
step "ASan and UBSan" sanitized address,undefined asan test/runtime \
  --ignore test/runtime/test_jetson.py --ignore test/runtime/test_runtime_build.py
step TSan sanitized thread tsan test/runtime/test_{runtime_cpu,runtime_queue,gpu_map}.py
finish_steps
