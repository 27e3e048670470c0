#!/usr/bin/env bash
# Runs every linter. clang-tidy reads the generated headers, so it needs a finished build.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

declare -a shell_scripts headers units examples
list_sources shell_scripts '*.sh' .ci/run scripts/gpu/ringsmith scripts/gpu/run-on-gpu
list_sources headers '*.h'
list_sources units '*.c' '*.cpp' ':!examples'
list_sources examples 'examples/*.c' # They include headers that only their own build generates.

step "ruff check" .venv/bin/ruff check
step "ruff format" .venv/bin/ruff format --check
step mypy .venv/bin/mypy --strict python bench scripts
step shellcheck shellcheck --external-sources "${shell_scripts[@]}"
step clang-format "$llvm/bin/clang-format" --dry-run --Werror "${headers[@]}" "${units[@]}" \
  "${examples[@]}"
step clang-tidy .venv/bin/python scripts/tidy.py --build "$build" --llvm "$llvm" \
  --jobs "$(compile_jobs)" "${units[@]}"
finish_steps
