#!/usr/bin/env bash
# Packs a finished build as a wheel in dist/.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

say "Packing the wheel"
mapfile -t pins < <(grep -o -E '(auditwheel|patchelf|scikit-build-core)==[^"]*' pyproject.toml)
.venv/bin/python -m pip install --quiet --disable-pip-version-check "${pins[@]}"
.venv/bin/python scripts/make_wheel.py "$build" dist
ls dist/ringsmith-*.whl
