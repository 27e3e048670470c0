#ring = #poly.ring<n = 1024, moduli = [12289, 2147473409]>

func.func @mac(%a: !poly.coeff<#ring>, %b: !poly.coeff<#ring>) -> !poly.coeff<#ring> {
  %product = poly.mul %a, %b : !poly.coeff<#ring>
  %sum = poly.add %product, %a : !poly.coeff<#ring>
  return %sum : !poly.coeff<#ring>
}
