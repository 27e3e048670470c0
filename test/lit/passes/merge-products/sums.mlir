// RUN: ringsmith-opt "%s" --modarith-merge-products | FileCheck "%s"

!q = !modarith.modulus<#modarith.arithmetic<u64 max 4611686018425815041, "shoup", "montgomery">>
!tight = !modarith.modulus<#modarith.arithmetic<u64 max 4611686018425815041, "shoup", "barrett-1">>
!w = !modarith.word

// CHECK-LABEL: @reduced_once
// CHECK-NEXT: %[[SUM:.*]] = modarith.dot %arg0, %arg1, %arg3, %arg2, %arg4 :
// CHECK-NEXT: return %[[SUM]]
func.func @reduced_once(%q: !q, %a: !w, %b: !w, %c: !w, %d: !w) -> !w {
  %0 = modarith.dot %q, %a, %b : (!q, !w, !w) -> !w
  %1 = modarith.dot %q, %c, %d : (!q, !w, !w) -> !w
  %2 = modarith.add %q, %0, %1 : (!q, !w, !w) -> !w
  return %2 : !w
}

// CHECK-LABEL: @not_beyond_the_reduction
// CHECK: modarith.add
func.func @not_beyond_the_reduction(%q: !tight, %a: !w, %b: !w) -> !w {
  %0 = modarith.dot %q, %a, %a : (!tight, !w, !w) -> !w
  %1 = modarith.dot %q, %b, %b : (!tight, !w, !w) -> !w
  %2 = modarith.add %q, %0, %1 : (!tight, !w, !w) -> !w
  return %2 : !w
}

// CHECK-LABEL: @not_with_different_factors
// CHECK: modarith.add
func.func @not_with_different_factors(%q: !q, %a: !w, %b: !w) -> !w {
  %0 = modarith.dot %q, %a, %a {divided} : (!q, !w, !w) -> !w
  %1 = modarith.dot %q, %b, %b : (!q, !w, !w) -> !w
  %2 = modarith.add %q, %0, %1 : (!q, !w, !w) -> !w
  return %2 : !w
}

// CHECK-LABEL: @not_a_product_that_others_use
// CHECK: modarith.add
func.func @not_a_product_that_others_use(%q: !q, %a: !w, %b: !w) -> (!w, !w) {
  %0 = modarith.dot %q, %a, %a : (!q, !w, !w) -> !w
  %1 = modarith.dot %q, %b, %b : (!q, !w, !w) -> !w
  %2 = modarith.add %q, %0, %1 : (!q, !w, !w) -> !w
  return %0, %2 : !w, !w
}
