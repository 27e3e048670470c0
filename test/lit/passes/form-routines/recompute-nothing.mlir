// A value is stored only if two indices of it are needed.
// RUN: ringsmith-opt "%s" --split-input-file --wide-form-routines | FileCheck "%s" --implicit-check-not=wide.routine

!in = !wide.int<8xu100>
!square = !wide.int<8xu200>
// CHECK-LABEL: @same_index
// CHECK: wide.routine
func.func @same_index(%x: !in) -> !wide.int<8xu201> {
  %0 = wide.mul %x, %x : (!in, !in) -> !square
  %1 = wide.shr %0 by 100 : (!square) -> !in
  %2 = wide.add %0, %1 : (!square, !in) -> !wide.int<8xu201>
  return %2 : !wide.int<8xu201>
}

// -----

!in = !wide.int<8xu100>
!square = !wide.int<8xu200>
// CHECK-LABEL: @neighbours
// CHECK: wide.routine
// CHECK: wide.mul
// CHECK: wide.routine
// CHECK: wide.view
func.func @neighbours(%x: !in) -> !wide.int<8xu201> {
  %0 = wide.mul %x, %x : (!in, !in) -> !square
  %1 = wide.view %0 by [1] plus [1] : (!square) -> !square
  %2 = wide.add %0, %1 : (!square, !square) -> !wide.int<8xu201>
  return %2 : !wide.int<8xu201>
}
