// A lone launch gets hints only if its operands overflow the whole cache. The H100's has 50 MiB.
// DEFINE: %{count} =
// DEFINE: %{mark} = sed s/COUNT/%{count}/g "%s" \
// DEFINE:   | ringsmith-opt - --passes-before=tile-mark-streams --tile-mark-streams

// REDEFINE: %{count} = 64
// RUN: %{mark} | FileCheck "%s"
// REDEFINE: %{count} = 32
// RUN: %{mark} | FileCheck "%s" --check-prefix=PLAIN

// CHECK: tile.load{{.*}}streaming
// CHECK: tile.store{{.*}}streaming

// PLAIN: tile.body
// PLAIN-NOT: streaming

#ring = #poly.ring<n = 65536, moduli = [786433]>

func.func @main(%x: !poly.eval<COUNTx#ring>) -> !poly.eval<COUNTx#ring> {
  %0 = poly.mul %x, %x : !poly.eval<COUNTx#ring>
  return %0 : !poly.eval<COUNTx#ring>
}
