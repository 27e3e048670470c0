// A product and the sum after it are carried once. A span is 512 words, so 2049 words lookahead four.
// RUN: ringsmith-opt "%s" --wide-split-long-integers | FileCheck "%s" --implicit-check-not=wide.carry
// RUN: echo '{"product": "goldilocks"}' | ringsmith-opt "%s" --schedule=- --wide-split-long-integers \
// RUN:   | FileCheck "%s" --check-prefix=NARROW

!factor = !wide.int<u65536>
func.func @main(%x: !factor, %y: !factor) -> !wide.int<u131073> {
  // CHECK: wide.convolve {{.*}} (!wide.int<1024xu64>, !wide.int<1024xu64>) -> !wide.int<2047xu138>
  // NARROW: wide.convolve {{.*}} (!wide.int<2622xu25>, !wide.int<2622xu25>) -> !wide.int<5243xu62>
  %0 = wide.mul %x, %y : (!factor, !factor) -> !wide.int<u131072>
  // CHECK: wide.add {{.*}} -> !wide.int<2047xu139>
  // CHECK: wide.lookahead {{.*}} -> !wide.int<4xu2>
  // CHECK: wide.carry
  %1 = wide.add %0, %x : (!wide.int<u131072>, !factor) -> !wide.int<u131073>
  return %1 : !wide.int<u131073>
}
