// Checked mode compares every word with its bound, and reports once at the end of the block.
// RUN: ringsmith-opt "%s" --target=cpu --modarith-lower --checked | FileCheck "%s"
// RUN: ringsmith-opt "%s" --target=cpu --modarith-lower | FileCheck "%s" --check-prefix=PLAIN

!q = !modarith.modulus<#modarith.arithmetic<u64 max 193, "shoup", "montgomery">>
!one = !modarith.word<1.0>

// CHECK: %[[FIRST:.*]] = arith.cmpi ule
// CHECK: %[[SECOND:.*]] = arith.cmpi ule
// CHECK: %[[BOTH:.*]] = arith.andi %[[FIRST]], %[[SECOND]]
// CHECK: thread.check %[[BOTH]]
// CHECK-NEXT: return

// PLAIN: func.func @main
// PLAIN-NEXT: return
modarith.moduli [97, 193]

func.func @main(%row: i32, %x: i64) {
  %q = modarith.modulus %row : (i32) -> !q
  %0 = modarith.import %q, %x {bound = 1.0} : (!q, i64) -> !one
  %1 = modarith.add %q, %0, %0 : (!q, !one, !one) -> !modarith.word<2.0>
  return
}
