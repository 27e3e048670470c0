// A vector of a pointwise body holds adjacent words, though a thread has fewer words than it.
// DEFINE: %{assign} = ringsmith-opt "%s" --passes-before=tile-assign-layouts --tile-assign-layouts
// RUN: %{assign} --target=avx2 | FileCheck "%s" --check-prefix=FOUR
// RUN: %{assign} --target=avx512 --storage=u32 | FileCheck "%s" --check-prefix=SIXTEEN

// FOUR: registers = [2], threads = [0, 1, 3,
// SIXTEEN: registers = [4, 5], threads = [0, 1, 2, 3, 6,

#ring = #poly.ring<n = 1024, moduli = [786433]>

func.func @main(%x: !poly.eval<#ring>) -> !poly.eval<#ring> {
  %0 = poly.mul %x, %x : !poly.eval<#ring>
  return %0 : !poly.eval<#ring>
}
