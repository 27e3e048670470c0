// Printing what was parsed gives the same text, also by way of the generic form.
// RUN: ringsmith-opt "%s" --mlir-print-op-generic | ringsmith-opt | ringsmith-opt | FileCheck "%s"

// CHECK-DAG: #poly.ring<n = 16, moduli = [97, 193]>
// CHECK-DAG: #poly.ring<n = 16, moduli = [18446744069414584321]>
// CHECK-DAG: #poly.ring<n = 16, moduli = [17], roots = [3], cyclic>
#two = #poly.ring<n = 16, moduli = [97, 193]>
!p = !poly.coeff<#two>
!pair = !poly.coeff<2x#two>
!first = !poly.coeff<#poly.ring<n = 16, moduli = [97]>>
!second = !poly.coeff<#poly.ring<n = 16, moduli = [193]>>
!wide = !poly.coeff<#poly.ring<n = 16, moduli = [18446744069414584321]>>
!cyclic = !poly.eval<8x2x#poly.ring<n = 16, moduli = [17], roots = [3], cyclic>>

func.func @arithmetic(%x: !wide, %y: !cyclic) {
  // CHECK: poly.scale %arg0 by [18446744069414584320] : !poly.coeff<#
  %0 = poly.scale %x by [18446744069414584320] : !wide
  // CHECK: poly.offset %arg0 by [5] :
  %1 = poly.offset %x by [5] : !wide
  // CHECK: poly.automorphism %arg1 by 15 : !poly.eval<8x2x#
  %2 = poly.automorphism %y by 15 : !cyclic
  return
}

func.func @axes(%x: !pair) {
  // CHECK: poly.take %arg0[1] axis 0 :
  %0 = poly.take %x[1] axis 0 : !pair -> !p
  // CHECK: poly.slice %arg0 from 1 axis 0 :
  %1 = poly.slice %x from 1 axis 0 : !pair -> !poly.coeff<1x#two>
  // CHECK: poly.stack %0, %0 axis 0 : !poly.coeff<#{{[a-z0-9]+}}> -> !poly.coeff<2x#
  %2 = poly.stack %0, %0 axis 0 : !p -> !pair
  // CHECK: poly.broadcast %0 axis 0 :
  %3 = poly.broadcast %0 axis 0 : !p -> !pair
  // CHECK: poly.sum %arg0 axis 0 :
  %4 = poly.sum %x axis 0 : !pair -> !p
  return
}

func.func @limbs(%x: !p, %y: !first) {
  // CHECK: poly.take_limbs %arg0 from 1 :
  %0 = poly.take_limbs %x from 1 : !p -> !second
  // CHECK: poly.join_limbs %arg1, %0 :
  %1 = poly.join_limbs %y, %0 : !first, !second -> !p
  // CHECK: poly.convert_to_multiple %arg0 of 4 centred :
  %2 = poly.convert_to_multiple %x of 4 centred : !p -> !wide
  // CHECK: poly.remainder %arg0 times 2 plus 3 modulo 5 :
  %3 = poly.remainder %x times 2 plus 3 modulo 5 : !p -> !first
  // CHECK: poly.raise_digits %arg0 of 1 :
  %4 = poly.raise_digits %x of 1 : !p -> !pair
  return
}
