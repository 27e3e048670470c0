// A mix on tensor cores keeps its matrix in shared memory: 4 terms of 8 bytes, for 4 words of 4.
// The buffer is a whole number of the block's copies.
// RUN: echo '{"fused_mix_terms": 0, "mix": "bytes"}' | ringsmith-opt "%S/../distribute/mix-lowering.mlir" \
// RUN:   --schedule=- --passes-before=tile-place-fetches --tile-place-fetches | FileCheck "%s"

// CHECK: %[[ENTRIES:.*]] = tile.shared 2048 at 0
// CHECK: tile.mix %{{.*}}, %{{.*}}, %[[ENTRIES]]
