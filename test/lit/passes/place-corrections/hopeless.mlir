// RUN: ringsmith-opt "%s" --modarith-place-corrections --verify-diagnostics

!q = !modarith.modulus<#modarith.arithmetic<u64 max 4611686018425815041, "shoup", "barrett-1">>
!w = !modarith.word

func.func @main(%q: !q, %x: i64) {
  %0 = modarith.import %q, %x {bound = 1.0} : (!q, i64) -> !w
  // expected-error @+1 {{overflows its word even with fully reduced operands}}
  %1 = modarith.dot %q, %0, %0, %0, %0 : (!q, !w, !w, !w, !w) -> !w
  return
}
