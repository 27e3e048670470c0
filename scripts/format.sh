#!/usr/bin/env bash
# Formats the Python, C and C++ files in place, and writes the generated pages of the manual.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

declare -a sources
list_sources sources '*.h' '*.c' '*.cpp'

step "ruff's order of imports" .venv/bin/ruff check --quiet --select I --fix
step "ruff format" .venv/bin/ruff format
step clang-format "$llvm/bin/clang-format" -i "${sources[@]}"
step "the pages of dialects and passes" scripts/reference-pages.sh
finish_steps
