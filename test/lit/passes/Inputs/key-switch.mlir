// ModUp of two digits and their product with a key.
#q = #poly.ring<n = 1024, moduli = [12289, 18433, 40961, 59393, 61441, 65537]>
#qp = #poly.ring<n = 1024, moduli = [12289, 18433, 40961, 59393, 61441, 65537, 79873, 83969]>

func.func @main(%x: !poly.eval<#q>, %key: !poly.eval<2x#qp>) -> !poly.eval<#qp> {
  %0 = poly.intt %x : !poly.eval<#q> -> !poly.coeff<#q>
  %1 = poly.raise_digits %0 of 5 balanced : !poly.coeff<#q> -> !poly.coeff<2x#qp>
  %2 = poly.ntt %1 : !poly.coeff<2x#qp> -> !poly.eval<2x#qp>
  %3 = poly.mul %2, %key : !poly.eval<2x#qp>
  %4 = poly.sum %3 axis 0 : !poly.eval<2x#qp> -> !poly.eval<#qp>
  return %4 : !poly.eval<#qp>
}
