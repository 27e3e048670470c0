// A user's attributes must not pass for the compiler's own records.
// RUN: ringsmith-opt "%s" --poly-check-program | FileCheck "%s" --implicit-check-not=tile.

!p = !poly.coeff<#poly.ring<n = 16, moduli = [97]>>

// CHECK: func.func @main
module attributes {tile.passes = array<i32: 1>} {
  func.func @main(%x: !p {tile.output}) -> (!p {tile.row = 3}) { return %x : !p }
}
