// Every correction is listed here. A word of 62 bits can reach 4q.
// RUN: ringsmith-opt "%s" --modarith-place-corrections \
// RUN:   | FileCheck "%s" --implicit-check-not=modarith.correct

!q = !modarith.modulus<#modarith.arithmetic<u64 max 4611686018425815041, "shoup", "montgomery">>
!real = !modarith.modulus<#modarith.arithmetic<f64 max 1125899902124033, "fma", "fma">>
!w = !modarith.word

modarith.channel @between

// CHECK-LABEL: @only_before_an_overflow
// CHECK: %[[FULL:.*]] = modarith.add {{.*}} -> !modarith.word<4.0>
// CHECK: modarith.correct %arg0, %[[FULL]] {multiple = 2
// CHECK: modarith.add {{.*}} -> !modarith.word<4.0>
func.func @only_before_an_overflow(%q: !q, %x: i64) {
  %0 = modarith.import %q, %x {bound = 2.0} : (!q, i64) -> !w
  %1 = modarith.add %q, %0, %0 : (!q, !w, !w) -> !w
  %2 = modarith.add %q, %1, %0 : (!q, !w, !w) -> !w
  return
}

// CHECK-LABEL: @one_serves_all_later_users
// CHECK: %[[REDUCED:.*]] = modarith.correct
// CHECK-COUNT-2: modarith.export %arg0, %[[REDUCED]]
func.func @one_serves_all_later_users(%q: !q, %x: i64) {
  %0 = modarith.import %q, %x {bound = 2.0} : (!q, i64) -> !w
  %1 = modarith.export %q, %0 : (!q, !w) -> i64
  %2 = modarith.export %q, %0 : (!q, !w) -> i32
  return
}

// CHECK-LABEL: @floating_point_folds
// CHECK: modarith.correct {{.*}} {multiple = 0 {{.*}} -> !modarith.word<0.50390625>
func.func @floating_point_folds(%q: !real, %x: i64) {
  %0 = modarith.import %q, %x {bound = 2.0} : (!real, i64) -> !w
  %1 = modarith.add %q, %0, %0 : (!real, !w, !w) -> !w
  return
}

// CHECK-LABEL: @bound_crosses_a_channel
// CHECK: modarith.unpack {{.*}} -> !modarith.word<3.0>
func.func @bound_crosses_a_channel(%q: !q, %x: i64) {
  %0 = modarith.import %q, %x {bound = 3.0} : (!q, i64) -> !w
  %1 = modarith.pack %q, %0 {channel = @between} : (!q, !w) -> i64
  %2 = modarith.unpack %q, %1 {channel = @between} : (!q, i64) -> !w
  return
}
