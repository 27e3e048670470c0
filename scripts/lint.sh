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

# clang-tidy's checks for these read all of MLIR's headers, and take a third of its time.
has_no_c_idioms() {
  ! git grep --untracked -nE '^\s*typedef |^#include <(std[a-z]+|string|math|assert|limits)\.h>' \
    -- compiler dialects test/unit 'test/*.cpp'
}

# A folder of the runtime sees only the folders that it uses, unless an include spells a path.
has_no_include_paths() {
  ! git grep --untracked -nE '^#include "[^"]*/' -- runtime
}

step "ruff check" .venv/bin/ruff check
step "ruff format" .venv/bin/ruff format --check
step mypy .venv/bin/mypy --strict python bench scripts
step import-linter .venv/bin/lint-imports --no-cache
step shellcheck shellcheck --external-sources "${shell_scripts[@]}"
step clang-format "$llvm/bin/clang-format" --dry-run --Werror "${headers[@]}" "${units[@]}" \
  "${examples[@]}"
step "C idioms in C++" has_no_c_idioms
step "layers of the runtime" has_no_include_paths
step clang-tidy .venv/bin/python scripts/tidy.py --build "$build" --llvm "$llvm" \
  --jobs "$(compile_jobs)" "${units[@]}"
finish_steps
