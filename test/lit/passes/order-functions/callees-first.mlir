// Callees come first, and what no result needs is gone.
// RUN: ringsmith-opt "%s" --poly-order-functions | FileCheck "%s" --implicit-check-not=@unneeded

!e = !poly.eval<#poly.ring<n = 16, moduli = [97]>>

// CHECK: func.func private @inner
// CHECK: func.func private @outer
// CHECK: func.func @main
func.func @main(%x: !e) -> !e {
  %0 = call @unneeded(%x) : (!e) -> !e
  %1 = poly.neg %0 : !e
  %2 = call @outer(%x) : (!e) -> !e
  return %2 : !e
}

func.func private @outer(%x: !e) -> !e {
  %0 = call @inner(%x) : (!e) -> !e
  return %0 : !e
}

func.func private @unneeded(%x: !e) -> !e { return %x : !e }
func.func private @inner(%x: !e) -> !e { return %x : !e }
