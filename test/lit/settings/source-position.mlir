// RUN: not ringsmith-compile "%s" --source-name=mine.mlir 2> "%t.log" | count 0
// RUN: count 1 < "%t.log"
// RUN: FileCheck "%s" < "%t.log"

// CHECK: error: mine.mlir:[[@LINE+1]]:{{[0-9]+}}: modulus 33 is not prime
#ring = #poly.ring<n = 16, moduli = [33]>
