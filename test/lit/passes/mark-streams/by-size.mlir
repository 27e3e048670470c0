// Hints pay only if the buffers overflow half the cache, and not by far. The H100's has 50 MiB.
// DEFINE: %{count} =
// DEFINE: %{mark} = sed s/COUNT/%{count}/g "%s" \
// DEFINE:   | ringsmith-opt - --passes-before=tile-mark-streams --tile-mark-streams

// REDEFINE: %{count} = 64
// RUN: %{mark} | FileCheck "%s"
// REDEFINE: %{count} = 32
// RUN: %{mark} | FileCheck "%s"
// REDEFINE: %{count} = 8
// RUN: %{mark} | FileCheck "%s" --check-prefix=PLAIN
// REDEFINE: %{count} = 1024
// RUN: %{mark} | FileCheck "%s" --check-prefix=PLAIN

// The input is read once. What the columns store, the rows read next.
// CHECK: tile.load{{.*}}streaming
// CHECK: tile.store
// CHECK-NOT: streaming
// CHECK: tile.body
// CHECK: tile.store{{.*}}streaming

// PLAIN: tile.body
// PLAIN-NOT: streaming

#ring = #poly.ring<n = 65536, moduli = [786433]>

func.func @main(%x: !poly.coeff<COUNTx#ring>) -> !poly.eval<COUNTx#ring> {
  %0 = poly.ntt %x : !poly.coeff<COUNTx#ring> -> !poly.eval<COUNTx#ring>
  return %0 : !poly.eval<COUNTx#ring>
}
