// The last entry that covers a limb counts.
// RUN: echo '{"arithmetic": [{"word": "u64", "constants": "barrett", "products": "barrett-1"}, \
// RUN:                       {"limbs": [1], "word": "f64"}]}' \
// RUN:   | ringsmith-opt "%s" --schedule=- --tile-select-arithmetic --mlir-print-local-scope \
// RUN:   | FileCheck "%s"

// CHECK: <u64 max 97, "barrett", "barrett-1">, #modarith.arithmetic<f64 max 193, "fma", "fma">
#basis = #tile.basis<logN = 4, cyclic = false, moduli = [97, 193], roots = [19, 8]>

tile.program "main" on #basis passes [4] {
^bb0:
}
