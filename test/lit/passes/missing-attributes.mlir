// A pass that is run too early says what it lacks.

// RUN: not ringsmith-opt "%s" --tile-fold-constants 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=FOLD
// FOLD: error: tile-fold-constants needs the attribute tile.basis

// RUN: not ringsmith-opt "%s" --tile-select-arithmetic 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=SELECT
// SELECT: error: tile-select-arithmetic needs the attribute tile.basis

// RUN: not ringsmith-opt "%s" --tile-fuse 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=FUSE
// FUSE: error: tile-fuse needs the attribute tile.passes

// RUN: not ringsmith-opt "%s" --tile-assign-layouts 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=LAYOUTS
// LAYOUTS: error: tile-assign-layouts needs the attribute tile.basis

// RUN: not ringsmith-opt "%s" --tile-plan-buffers 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=BUFFERS
// BUFFERS: error: tile-plan-buffers needs the attribute tile.basis

// RUN: not ringsmith-opt "%s" --tile-distribute 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=DISTRIBUTE
// DISTRIBUTE: error: tile-distribute needs the attribute tile.arithmetic

// RUN: not ringsmith-opt "%s" --modarith-lower 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=LOWER
// LOWER: error: modarith-lower needs the attribute modarith.moduli

!p = !poly.coeff<#poly.ring<n = 16, moduli = [97]>>
func.func @main(%x: !p) -> !p { return %x : !p }
