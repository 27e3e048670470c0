// RUN: ringsmith-opt "%s" --tile-trim-products | FileCheck "%s"

// CHECK-LABEL: @product_adds
// CHECK: %[[SUM:.*]] = thread.multiply_add high 52 of %arg2, %arg0, %arg1
// CHECK-NEXT: return %[[SUM]]
func.func @product_adds(%x: i64, %y: i64, %z: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %0 = thread.multiply_add high 52 of %zero, %x, %y : i64
  %1 = arith.addi %z, %0 : i64
  return %1 : i64
}

// CHECK-LABEL: @shared_product_does_not_add
// CHECK: arith.addi
func.func @shared_product_does_not_add(%x: i64, %y: i64, %z: i64) -> (i64, i64) {
  %zero = arith.constant 0 : i64
  %0 = thread.multiply_add 52 of %zero, %x, %y : i64
  %1 = arith.addi %0, %z : i64
  return %0, %1 : i64, i64
}

// CHECK-LABEL: @factor_needs_no_mask
// CHECK-NOT: arith.andi
// CHECK: arith.subi %arg1, %arg0
func.func @factor_needs_no_mask(%x: i64, %y: i64) -> i64 {
  %low = arith.constant 0xfffffffffffff : i64
  %0 = arith.andi %x, %low : i64
  %1 = arith.subi %y, %0 : i64
  %2 = thread.multiply_add high 52 of %y, %1, %y : i64
  return %2 : i64
}

// CHECK-LABEL: @term_needs_its_mask
// CHECK: arith.andi
func.func @term_needs_its_mask(%x: i64, %y: i64) -> i64 {
  %low = arith.constant 0xfffffffffffff : i64
  %0 = arith.andi %x, %low : i64
  %1 = thread.multiply_add 52 of %0, %0, %y : i64
  return %1 : i64
}

// CHECK-LABEL: @correction_needs_its_mask
// CHECK: arith.andi
func.func @correction_needs_its_mask(%x: i64, %y: i64) -> i64 {
  %low = arith.constant 0xfffffffffffff : i64
  %0 = arith.andi %x, %low : i64
  %1 = arith.minui %0, %y : i64
  %2 = thread.multiply_add 52 of %y, %1, %y : i64
  return %2 : i64
}
