// A wide mix shares a launch with the column passes around it, if a thread can hold a column.
// DEFINE: %{options} =
// DEFINE: %{fuse} = ringsmith-opt "%S/../Inputs/key-switch.mlir" --schedule=- %{options} \
// DEFINE:   --passes-before=tile-fuse --tile-fuse
// RUN: echo '{"passes": [4, 6]}' | %{fuse} | FileCheck "%s"
// RUN: echo '{"passes": [4, 6]}' | %{fuse} | grep tile.launch | count 3
// RUN: echo '{"passes": [6, 4]}' | %{fuse} | grep tile.launch | count 4
// RUN: echo '{"passes": [4, 6], "mix": "words"}' | %{fuse} | grep tile.launch | count 4
// RUN: echo '{"passes": [6, 4], "fused_mix_terms": 4}' | %{fuse} | grep tile.launch | count 5

// Without tensor cores for bytes, it is not staged.
// REDEFINE: %{options} = --target=sm_75
// RUN: echo '{"passes": [4, 6]}' | %{fuse} | grep tile.launch | count 4

// CHECK-DAG: tile.deposit
// CHECK-DAG: tile.staged_mix
