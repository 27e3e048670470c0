// An exchange needs only its warp if the same index bits number the warps before and after it.
// DEFINE: %{place} = ringsmith-opt - --tile-lower-exchanges --tile-place-barriers
// RUN: sed 's/array<\[\]/array<[4096]/; s/rank\( =\)\? 0/rank\1 1/; s/by \[\]/by [0]/' "%s" | %{place} \
// RUN:   | FileCheck "%s" --check-prefixes=CHECK,LARGE --implicit-check-not=tile.sync
// RUN: %{place} < "%s" | FileCheck "%s" --implicit-check-not=tile.sync

#basis = #tile.basis<logN = 8, cyclic = false, moduli = [7681], roots = [62]>
#arithmetic = #modarith.arithmetic<u32 max 7681, "shoup", "montgomery">
!start = !tile.fragment<#tile.layout<registers = [5, 6], threads = [0, 1, 2, 3, 4, 7], blocks = []>>
!lanes = !tile.fragment<#tile.layout<registers = [0, 1], threads = [2, 3, 4, 5, 6, 7], blocks = []>>
!warps = !tile.fragment<#tile.layout<registers = [6, 7], threads = [0, 1, 2, 3, 4, 5], blocks = []>>
!array = !tile.array<[], modulus 0, limbs 1>
!buffer = !tile.buffer<1>
!view = !tile.view<rank = 0>

tile.body @shuffle rank 0 shape <pass 0> attributes {registerCap = 80 : i32, kernel = "copy_limbs"} {
^bb0(%from: !view, %to: !view):
  %0 = tile.load %from : (!view) -> !start
  // CHECK: tile.put
  // CHECK: tile.sync warp
  // CHECK: tile.get
  %1 = tile.exchange %0 : (!start) -> !lanes
  // Other warps may still be reading the words that this one overwrites. A small launch takes a
  // second buffer instead.
  // LARGE: tile.sync block
  // CHECK: tile.put
  // CHECK: tile.sync block
  // CHECK: tile.get
  %2 = tile.exchange %1 : (!lanes) -> !warps
  tile.store %to, %2 : (!view, !warps) -> ()
}

tile.program "main" on #basis passes [8] attributes {arithmetic = [#arithmetic]} {
^bb0(%input: !buffer, %output: !buffer):
  %workspace = tile.workspace : !tile.buffer<0>
  %from = tile.view %input at 0 by [] : !buffer -> !view
  %to = tile.view %output at 0 by [] : !buffer -> !view
  tile.launch after [] { tile.instance @shuffle(%from, %to) over !array : !view, !view }
}
