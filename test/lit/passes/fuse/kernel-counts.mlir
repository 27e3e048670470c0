// A product in p passes takes 2p - 1 kernels: the innermost passes meet in one.
// DEFINE: %{launches} = ringsmith-opt "%S/../Inputs/multiply.mlir" --schedule=- \
// DEFINE:   --passes-before=tile-fuse --tile-fuse | grep tile.launch
// RUN: echo '{"passes": [8]}' | %{launches} | count 1
// RUN: echo '{"passes": [4, 4]}' | %{launches} | count 3
// RUN: echo '{"passes": [2, 3, 3]}' | %{launches} | count 5
