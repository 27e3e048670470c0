#!/usr/bin/env bash
# Runs every test on a finished build.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
shopt -s nullglob

step lit .venv/bin/lit --succinct --verbose --no-progress-bar --workers "$(cores)" \
  --param build="$build" --param llvm="$llvm" test/lit
for executable in "$build"/bin/*-test; do
  step "${executable##*/}" "$executable"
done
step pytest .venv/bin/python -m pytest --quiet --numprocesses "$(cores)" --dist worksteal
step sanitizers scripts/sanitize.sh
step fuzzers scripts/fuzz.sh -runs=50000 bundle seal interop
finish_steps
