// Each class of moduli gets its own word, and f64 only where the device makes it cheap.
// DEFINE: %{chip} = "version": 1, "name": "chip", "architecture": 90
// DEFINE: %{select} = ringsmith-opt "%s" --tile-select-arithmetic --device="%t.json" \
// DEFINE:   --mlir-print-local-scope
// RUN: echo '{%{chip}, "costs": {"add": 0.5, "multiply_wide": 2.5, "fma64": 1}}' > "%t.json"
// RUN: %{select} | FileCheck "%s" -DWORD=f64
// RUN: echo '{%{chip}, "costs": {"fma64": 32}}' > "%t.json"
// RUN: %{select} | FileCheck "%s" -DWORD=u64

// CHECK: <u32 max 263454721
// CHECK-SAME: <[[WORD]] max 281474975662081
// CHECK-SAME: <u64 max 1152921504606584833
// CHECK-SAME: <u64 max 18446744069414584321{{.*}} "goldilocks">
#basis = #tile.basis<logN = 4, cyclic = false, roots = [1, 1, 1, 1],
                     moduli = [263454721, 281474975662081, 1152921504606584833,
                               18446744069414584321]>
!array = !tile.array<[], modulus 0, limbs 4>
!view = !tile.view<rank = 0>

tile.program "main" on #basis passes [4] {
^bb0(%buffer: !tile.buffer<4>):
  %view = tile.view %buffer at 0 by [] : !tile.buffer<4> -> !view
  %x = tile.load %view : (!view) -> !array
  %0 = tile.stages 0 to 4 of %x : !array -> !array
  tile.store %view, %0 : (!view, !array) -> ()
}
