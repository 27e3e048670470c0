// The product of two ciphertexts in coefficient form.
#ring = #poly.ring<n = 256, moduli = [7681, 12289]>
!p = !poly.coeff<#ring>
!two = !poly.coeff<2x#ring>
!three = !poly.coeff<3x#ring>

func.func @main(%a: !two, %b: !two) -> !three {
  %a0 = poly.take %a[0] axis 0 : !two -> !p
  %a1 = poly.take %a[1] axis 0 : !two -> !p
  %b0 = poly.take %b[0] axis 0 : !two -> !p
  %b1 = poly.take %b[1] axis 0 : !two -> !p
  %c0 = poly.mul %a0, %b0 : !p
  %left = poly.mul %a0, %b1 : !p
  %right = poly.mul %a1, %b0 : !p
  %c1 = poly.add %left, %right : !p
  %c2 = poly.mul %a1, %b1 : !p
  %c = poly.stack %c0, %c1, %c2 axis 0 : !p -> !three
  return %c : !three
}
