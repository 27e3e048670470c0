// A pass that is run out of order names the pass that it must follow or precede.
// DEFINE: %{refuse} = not ringsmith-opt "%S/Inputs/multiply.mlir"

// RUN: %{refuse} --tile-fuse 2>&1 | FileCheck "%s" --check-prefix=EARLY
// EARLY: error: tile-fuse must run after tile-select-arithmetic

// RUN: %{refuse} --passes-before=tile-assign-layouts --tile-distribute 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=SKIPPED
// SKIPPED: error: tile-distribute must run after tile-plan-buffers

// RUN: %{refuse} --passes-before=tile-distribute --tile-fold-constants 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=LATE
// LATE: error: tile-fold-constants must run before tile-select-arithmetic

// RUN: %{refuse} --passes-before=tile-assign-layouts --tile-fuse 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=TWICE
// TWICE: error: tile-fuse has already run

// RUN: %{refuse} --tile-split-transforms 2>&1 | FileCheck "%s" --check-prefix=PRODUCT
// PRODUCT: error: tile-split-transforms must run after poly-place-transforms
