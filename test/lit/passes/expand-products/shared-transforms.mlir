// x y + y y takes two forward transforms and one inverse, and x x adds only an inverse.
// RUN: ringsmith-opt "%s" --wide-expand-products | grep poly.ntt | count 2
// RUN: ringsmith-opt "%s" --wide-expand-products | grep poly.intt | count 2

!in = !wide.int<1024xu119>
!product = !wide.int<1024xs249>
func.func @main(%x: !in, %y: !in) -> (!wide.int<1024xs250>, !product) {
  %0 = wide.convolve negacyclic %x, %y : (!in, !in) -> !product
  %1 = wide.convolve negacyclic %y, %y : (!in, !in) -> !product
  %2 = wide.add %0, %1 : (!product, !product) -> !wide.int<1024xs250>
  %3 = wide.convolve negacyclic %x, %x : (!in, !in) -> !product
  return %2, %3 : !wide.int<1024xs250>, !product
}
