// RUN: ringsmith-opt "%s" | ringsmith-opt | FileCheck "%s"

// CHECK: !wide.int<16xu7 below 97>
// CHECK-SAME: !wide.int<u65 below 0x10000000000000001>
func.func @each(%x: !wide.int<16xu7 below 0x61>, %y: !wide.int<u65 below 18446744073709551617>) {
  // CHECK: wide.constant [18446744073709551615] : !wide.int<s1>
  %0 = wide.constant [0xffffffffffffffff] : !wide.int<s1>
  // CHECK: wide.view %{{.*}} by [] plus [] : (!wide.int<s1>) -> !wide.int<16xs1>
  %1 = wide.view %0 by [] plus [] : (!wide.int<s1>) -> !wide.int<16xs1>
  // CHECK: wide.convolve negacyclic
  %2 = wide.convolve negacyclic %x, %1 : (!wide.int<16xu7 below 97>, !wide.int<16xs1>) -> !wide.int<16xs12>
  // CHECK: wide.filter %{{.*}} taps [-1, 3] weights [2, -1]
  %3 = wide.filter %2 taps [-1, 3] weights [2, -1] : (!wide.int<16xs12>) -> !wide.int<5xs14>
  return
}
