// On a CPU each turn of a sum starts with a barrier. A GPU runs the threads side by side.
// DEFINE: %{interchange} = ringsmith-opt "%s" --passes-before=tile-interchange-loops \
// DEFINE:   --tile-interchange-loops
// RUN: %{interchange} --target=avx2 | FileCheck "%s"
// RUN: %{interchange} --target=emulator | FileCheck "%s" --check-prefix=GPU

// CHECK: tile.loop
// CHECK-NEXT: tile.sync block

// GPU: tile.loop
// GPU-NOT: tile.sync

#ring = #poly.ring<n = 1024, moduli = [786433]>

func.func @main(%x: !poly.eval<8x#ring>) -> !poly.eval<#ring> {
  %0 = poly.sum %x axis 0 : !poly.eval<8x#ring> -> !poly.eval<#ring>
  return %0 : !poly.eval<#ring>
}
