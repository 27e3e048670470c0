#!/usr/bin/env bash
# dialect-pages.sh [FOLDER] writes each dialect's reference page from its TableGen description.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

folder=${1:-docs/reference/dialects}
mkdir -p "$folder"
for source in dialects/*/*.td; do
  name=$(basename "$source" .td)
  [[ $source == "dialects/$name/$name.td" ]] || continue
  # What only concerns C++ is left out.
  "$llvm/bin/mlir-tblgen" -gen-dialect-doc -dialect="${name,,}" -I . -I "$llvm/include" "$source" |
    sed -E -e "1c <!-- Made from ${source%/*} by \`make format\`. Edit the descriptions there. -->" \
      -e '/^(\[TOC\]|Traits: |Interfaces: |Effects: )/d' -e 's/ \(::ringsmith::[A-Za-z:]+\)$//' |
    cat --squeeze-blank >"$folder/${name,,}.md"
done
