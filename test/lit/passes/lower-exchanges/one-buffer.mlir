// All of a body's exchanges pass through one buffer. Those within a warp can be shuffles instead.
// DEFINE: %{lower} = ringsmith-opt "%s" --schedule=- --passes-before=tile-lower-exchanges \
// DEFINE:   --tile-lower-exchanges
// RUN: echo '{"passes": [10], "register_bits": 3}' | %{lower} \
// RUN:   | FileCheck "%s" --implicit-check-not=tile.exchange --implicit-check-not="= tile.shared"
// RUN: echo '{"passes": [10], "register_bits": 3, "exchange": "shuffle"}' | %{lower} \
// RUN:   | FileCheck "%s" --check-prefix=SHUFFLE

// CHECK: %[[BUFFER:.*]] = tile.shared
// CHECK: tile.put {{.*}} in %[[BUFFER]]
// CHECK-NEXT: tile.get %[[BUFFER]]
// CHECK: tile.put {{.*}} in %[[BUFFER]]
// CHECK-NEXT: tile.get %[[BUFFER]]

// SHUFFLE: tile.put
// SHUFFLE: tile.exchange {{.*}}shuffles

#ring = #poly.ring<n = 1024, moduli = [12289]>
func.func @main(%a: !poly.coeff<#ring>) -> !poly.eval<#ring> {
  %values = poly.ntt %a : !poly.coeff<#ring> -> !poly.eval<#ring>
  return %values : !poly.eval<#ring>
}
