// A staged mix may have a correction, and sources that are computed in different ways.
// RUN: echo '{"passes": [4, 6]}' \
// RUN:   | ringsmith-opt "%s" --schedule=- --passes-before=tile-fuse --tile-fuse > "%t"
// RUN: FileCheck "%s" < "%t"
// RUN: grep tile.launch "%t" | count 3

// CHECK: %[[STAGING:.*]] = tile.staging : !tile.staging<limbs = 5, bytes = 4, correctionBits = 17>
// CHECK: tile.instance {{.*}}%[[STAGING]]{{.*}} limbs 2>
// CHECK-NEXT: tile.instance {{.*}}%[[STAGING]]{{.*}} limbs 3>
// CHECK-NEXT: tile.instance {{.*}}%[[STAGING]]{{.*}} limbs 1>

#a = #poly.ring<n = 1024, moduli = [12289, 18433]>
#b = #poly.ring<n = 1024, moduli = [40961, 59393, 65537]>
#ab = #poly.ring<n = 1024, moduli = [12289, 18433, 40961, 59393, 65537]>
#c = #poly.ring<n = 1024, moduli = [61441]>

func.func @main(%a: !poly.eval<#a>, %b: !poly.eval<#b>) -> !poly.eval<#c> {
  %square = poly.mul %a, %a : !poly.eval<#a>
  %0 = poly.join_limbs %square, %b : !poly.eval<#a>, !poly.eval<#b> -> !poly.eval<#ab>
  %1 = poly.intt %0 : !poly.eval<#ab> -> !poly.coeff<#ab>
  %2 = poly.exact_convert %1 : !poly.coeff<#ab> -> !poly.coeff<#c>
  %3 = poly.ntt %2 : !poly.coeff<#c> -> !poly.eval<#c>
  return %3 : !poly.eval<#c>
}
