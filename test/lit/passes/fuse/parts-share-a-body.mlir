// RUN: echo '{"passes": [4, 4]}' \
// RUN:   | ringsmith-opt "%S/../Inputs/multiply.mlir" --schedule=- --passes-before=tile-fuse --tile-fuse \
// RUN:   | FileCheck "%s" --implicit-check-not=tile.body --implicit-check-not=tile.instance

// CHECK: tile.body @[[FORWARD:[^ ]+]]
// CHECK: tile.body @[[PRODUCT:[^ ]+]]
// CHECK: tile.body @[[INVERSE:[^ ]+]]
// CHECK-COUNT-4: tile.instance @[[FORWARD]](
// CHECK: tile.instance @[[PRODUCT]](
// CHECK-COUNT-3: tile.instance @[[INVERSE]](
