// A key switch of two digits, with its ModDown.
#q = #poly.ring<n = 65536, moduli = [786433, 1179649, 2752513, 5767169, 6946817, 7340033]>
#p = #poly.ring<n = 65536, moduli = [8257537, 8650753, 10223617, 11272193, 12451841]>
#qp = #poly.ring<n = 65536, moduli = [786433, 1179649, 2752513, 5767169, 6946817, 7340033,
                                      8257537, 8650753, 10223617, 11272193, 12451841]>

func.func @main(%x: !poly.eval<#q>, %key: !poly.eval<2x#qp>) -> !poly.eval<#q> {
  %0 = poly.intt %x : !poly.eval<#q> -> !poly.coeff<#q>
  %1 = poly.raise_digits %0 of 5 balanced : !poly.coeff<#q> -> !poly.coeff<2x#qp>
  %2 = poly.ntt %1 : !poly.coeff<2x#qp> -> !poly.eval<2x#qp>
  %3 = poly.mul %2, %key : !poly.eval<2x#qp>
  %4 = poly.sum %3 axis 0 : !poly.eval<2x#qp> -> !poly.eval<#qp>
  %data = poly.take_limbs %4 from 0 : !poly.eval<#qp> -> !poly.eval<#q>
  %special = poly.take_limbs %4 from 6 : !poly.eval<#qp> -> !poly.eval<#p>
  %5 = poly.intt %special : !poly.eval<#p> -> !poly.coeff<#p>
  %6 = poly.fast_convert %5 balanced : !poly.coeff<#p> -> !poly.coeff<#q>
  %7 = poly.ntt %6 : !poly.coeff<#q> -> !poly.eval<#q>
  %8 = poly.sub %data, %7 : !poly.eval<#q>
  return %8 : !poly.eval<#q>
}
