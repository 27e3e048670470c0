// The limbs of a digit are already in evaluation form, so the key product reads them as they came.
// DEFINE: %{split} = ringsmith-opt "%S/../Inputs/whole-key-switch.mlir" --schedule=- \
// DEFINE:   --passes-before=tile-split-transforms --tile-split-transforms
// RUN: echo '{"passes": [7, 9]}' | %{split} | FileCheck "%s"

// With one pass the digits never reach memory, where a view could step over one.
// RUN: echo '{"passes": [16]}' | %{split} | FileCheck "%s" --check-prefix=WHOLE

// CHECK-DAG: otherDigits = true
// CHECK-DAG: ownDigit = true

// WHOLE: tile.program
// WHOLE-NOT: ownDigit
