// RUN: ringsmith-opt "%s" --modarith-lower | FileCheck "%s" --implicit-check-not=modarith

!u32 = !modarith.modulus<#modarith.arithmetic<u32 max 193, "shoup", "montgomery">>
!f64 = !modarith.modulus<#modarith.arithmetic<f64 max 193, "fma", "fma">>
!one = !modarith.word<1.0>
!two = !modarith.word<2.0>
!half = !modarith.word<0.75>

modarith.moduli [97, 193]

// A GPU adds and takes the minimum in one instruction, so its table holds the negated moduli.
// CHECK-LABEL: @correction_reads_its_modulus_from_a_table
// CHECK: %[[NEGATED:.*]] = thread.lookup %arg0 in [4294967199, 4294967103] : i32
// CHECK: %[[LESS:.*]] = arith.addi %arg1, %[[NEGATED]]
// CHECK: arith.minui %arg1, %[[LESS]]
func.func @correction_reads_its_modulus_from_a_table(%row: i32, %x: i32) -> i32 {
  %q = modarith.modulus %row : (i32) -> !u32
  %0 = modarith.import %q, %x {bound = 2.0} : (!u32, i32) -> !two
  %1 = modarith.correct %q, %0 {multiple = 1 : i32} : (!u32, !two) -> !one
  %2 = modarith.export %q, %1 : (!u32, !one) -> i32
  return %2 : i32
}

// CHECK-LABEL: @floating_product_recovers_its_error
// CHECK: %[[ROUNDED:.*]] = arith.mulf %[[X:.*]], %[[X]] : f64
// CHECK: %[[NEGATIVE:.*]] = arith.negf %[[ROUNDED]]
// CHECK: math.fma %[[X]], %[[X]], %[[NEGATIVE]] : f64
func.func @floating_product_recovers_its_error(%row: i32, %x: i64) -> i64 {
  %q = modarith.modulus %row : (i32) -> !f64
  %0 = modarith.import %q, %x {bound = 1.0} : (!f64, i64) -> !one
  %1 = modarith.dot %q, %0, %0 : (!f64, !one, !one) -> !half
  %2 = modarith.export %q, %1 : (!f64, !half) -> i64
  return %2 : i64
}
