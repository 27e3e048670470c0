// Each sum modulo 2^64 - 2^32 + 1 selects by a borrow. Only AVX-512 would do that under a mask.
// DEFINE: %{avoid} = ringsmith-opt "%s" --passes-before=tile-avoid-masks --tile-avoid-masks
// RUN: %{avoid} --target=avx512 | FileCheck "%s" --implicit-check-not="arith.select {{.*}}vector"
// RUN: %{avoid} --target=avx2 | FileCheck "%s" --check-prefix=AVX2

// CHECK: llvm.inline_asm "", "=v,0"
// AVX2: arith.select {{.*}}vector

!e = !poly.eval<#poly.ring<n = 64, moduli = [18446744069414584321]>>
func.func @main(%a: !e, %b: !e) -> !e {
  %0 = poly.add %a, %b : !e
  return %0 : !e
}
