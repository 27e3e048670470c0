// A forward transform takes the schedule's passes from the high bits down, and an inverse goes back
// up and ends with 1/N, which is -30 modulo 7681.
// RUN: echo '{"passes": [1, 3, 4]}' | ringsmith-opt "%s" --schedule=- --tile-split-transforms \
// RUN:   | FileCheck "%s"

#ring = #poly.ring<n = 256, moduli = [7681]>
!c = !poly.coeff<#ring>
!e = !poly.eval<#ring>

func.func @main(%x: !c, %y: !e) -> (!e, !c) {
  // CHECK: tile.stages 7 to 8
  // CHECK: tile.stages 4 to 7
  // CHECK: tile.stages 0 to 4
  %0 = poly.ntt %x : !c -> !e
  // CHECK: tile.stages inverse 0 to 4
  // CHECK: tile.stages inverse 4 to 7
  // CHECK: %[[FACTORS:.*]] = tile.constants [7651]
  // CHECK: tile.stages inverse 7 to 8 of %{{.*}} times %[[FACTORS]]
  %1 = poly.intt %y : !e -> !c
  return %0, %1 : !e, !c
}
