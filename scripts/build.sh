#!/usr/bin/env bash
# Builds the native parts and links them into the Python package.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
shopt -s nullglob

mlir_dir=$llvm/lib/cmake/mlir

# A folder that is already configured for this source and this LLVM keeps its other settings.
configured() {
  [[ -f $build/build.ninja && -f $build/CMakeCache.txt ]] &&
    [[ $(sed -n 's/^MLIR_DIR:[A-Z]*=//p' "$build/CMakeCache.txt") -ef $mlir_dir ]] &&
    [[ $(sed -n 's/^CMAKE_HOME_DIRECTORY:[A-Z]*=//p' "$build/CMakeCache.txt") -ef $root ]]
}

if ! configured; then
  say "Configuring ${build#"$root"/} with the LLVM in $llvm"
  options=(
    -DCMAKE_C_COMPILER="$llvm/bin/clang"
    -DCMAKE_CXX_COMPILER="$llvm/bin/clang++"
    -DCMAKE_PREFIX_PATH="$llvm"
    -DMLIR_DIR="$mlir_dir"
  )
  if have ccache; then
    # Without these two settings ccache passes over every file that has a precompiled header.
    options+=(
      -DCMAKE_CXX_COMPILER_LAUNCHER="env;CCACHE_SLOPPINESS=pch_defines,time_macros;ccache"
      -DCMAKE_CXX_FLAGS="-Xclang -fno-pch-timestamp"
    )
  fi
  rm -rf "$build/CMakeCache.txt" "$build/CMakeFiles" "$build/build.ninja"
  cmake -S . -B "$build" -G Ninja --log-level=WARNING "${options[@]}"
fi

count=$(compile_jobs)
say "Building in ${build#"$root"/}, $count at a time"
cmake --build "$build" --parallel "$count"

mkdir -p "$native"
find "$native" -xtype l -delete
for file in "$build"/bin/ringsmith-* "$build"/lib/libringsmith*.so; do
  link=$native/${file##*/}
  [[ $file == *-test || $link -ef $file ]] || ln --symbolic --relative --force "$file" "$link"
done
