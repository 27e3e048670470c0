#!/usr/bin/env bash
# reference-pages.sh [FOLDER] writes the pages of the dialects and the passes from TableGen.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

tablegen() { "$llvm/bin/mlir-tblgen" -I . -I "$llvm/include" "$@"; }

# dialect_page NAME leaves out what only concerns C++.
dialect_page() {
  tablegen -gen-dialect-doc -dialect="${1,,}" "dialects/$1/$1.td" |
    sed -E -e "1c <!-- Made from dialects/$1 by \`make format\`. Edit the descriptions there. -->" \
      -e '/^(\[TOC\]|Traits: |Interfaces: |Effects: )/d' -e 's/ \(::ringsmith::[A-Za-z:]+\)$//'
}

# pass_section NAME describes the pass that a Passes.td declares as `def NAME`.
pass_section() {
  local source flag
  source=$(grep -l "^def $1 :" compiler/*/*/Passes.td)
  flag=$(sed -nE "s/^def $1 :[^\"]*\"([^\"]+)\".*/\1/p" "$source")
  printf "\n### \`--%s\`\n" "$flag"
  tablegen -gen-pass-doc "$source" |
    awk -v heading="### \`-$flag\`" '/^### / { inside = $0 == heading; next } inside'
  printf "\nSource: [\`%s\`](../../%s)\n" "${source%/*}" "${source%/*}"
}

# mlir-tblgen sorts passes by name, so their order comes from the pipeline's table.
passes_page() {
  local name
  echo "<!-- Made from compiler/*/*/Passes.td and scripts/passes-preface.md by \`make format\`. Edit the text there. -->"
  cat scripts/passes-preface.md
  sed -nE 's/^ *\{Stage::\w+, create(\w+)\},$/\1/p' compiler/Pipelines/Pipeline.cpp |
    while read -r name; do pass_section "$name"; done
}

folder=${1:-docs/reference}
mkdir -p "$folder/dialects"
for source in dialects/*/*.td; do
  name=$(basename "$source" .td)
  [[ $source == "dialects/$name/$name.td" ]] || continue
  dialect_page "$name" | cat --squeeze-blank >"$folder/dialects/${name,,}.md"
done
passes_page | cat --squeeze-blank >"$folder/passes.md"
