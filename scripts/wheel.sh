#!/usr/bin/env bash
# Packs a finished build as a wheel in dist/.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

say "Packing the wheel"
.venv/bin/python -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir dist \
  --config-settings=cmake.define.RINGSMITH_BUILT="$build" .
ls dist/ringsmith-*.whl
