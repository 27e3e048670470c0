#!/usr/bin/env bash
# fuzz.sh OPTION FUZZER... runs fuzzers of test/fuzz under ASan and UBSan, beside a finished build.
# OPTION is libFuzzer's, and says when to stop: -max_total_time=60 or -runs=100000.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

folder=$build/fuzz
flags="-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=vptr -fno-sanitize-recover=all"
RINGSMITH_LLVM=$llvm cmake -S . -B "$folder" -G Ninja --log-level=WARNING -DRINGSMITH_FUZZ=ON \
  -DCMAKE_C_FLAGS="$flags" -DCMAKE_CXX_FLAGS="$flags" >/dev/null

# LLVM's libraries are not instrumented, so its headers must not mark their memory as unusable.
export ASAN_OPTIONS=allow_user_poisoning=0:detect_container_overflow=0
fuzz() {
  local corpus=$folder/corpus/$1
  cmake --build "$folder" --parallel "$(compile_jobs)" --target "fuzz-$1" >"$folder/$1.log" &&
    .venv/bin/python test/fuzz/seeds.py "$1" "$corpus" &&
    "$folder/bin/fuzz-$1" "$2" -seed=1 -timeout=10 -malloc_limit_mb=512 -max_len=8192 \
      -dict=test/fuzz/edges.dict -artifact_prefix="$folder/$1-" "$corpus" 2>"$folder/$1.log" &&
    tail -n 1 "$folder/$1.log" && return
  tail -n 60 "$folder/$1.log"
  return 1
}

for name in "${@:2}"; do
  step "fuzz-$name" fuzz "$name" "$1"
done
finish_steps
