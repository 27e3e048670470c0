// RUN: ringsmith-opt "%s" --split-input-file --verify-diagnostics

#two = #poly.ring<n = 16, moduli = [97, 193]>
func.func @too_few_constants(%x: !poly.coeff<#two>) {
  // expected-error @+1 {{has 1 constants for 2 limbs}}
  %0 = poly.scale %x by [1] : !poly.coeff<#two>
  return
}

// -----

#two = #poly.ring<n = 16, moduli = [97, 193]>
func.func @unreduced_factor(%x: !poly.coeff<#two>) {
  // expected-error @+1 {{constant 193 is not reduced modulo 193}}
  %0 = poly.scale %x by [1, 193] : !poly.coeff<#two>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
func.func @unreduced_term(%x: !poly.coeff<#one>) {
  // expected-error @+1 {{constant 97 is not reduced modulo 97}}
  %0 = poly.offset %x by [97] : !poly.coeff<#one>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
func.func @forward_twice(%x: !poly.eval<#one>) {
  // expected-error @+1 {{takes coefficient form to evaluation form}}
  %0 = poly.ntt %x : !poly.eval<#one> -> !poly.eval<#one>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
func.func @inverse_of_coefficients(%x: !poly.coeff<#one>) {
  // expected-error @+1 {{takes evaluation form to coefficient form}}
  %0 = poly.intt %x : !poly.coeff<#one> -> !poly.coeff<#one>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
#other = #poly.ring<n = 16, moduli = [193]>
func.func @transform_into_another_ring(%x: !poly.coeff<#one>) {
  // expected-error @+1 {{must keep the ring and axes of its operand}}
  %0 = poly.ntt %x : !poly.coeff<#one> -> !poly.eval<#other>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
func.func @even_element(%x: !poly.coeff<#one>) {
  // expected-error @+1 {{needs an odd element from 1 to 31, not 4}}
  %0 = poly.automorphism %x by 4 : !poly.coeff<#one>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
func.func @negative_element(%x: !poly.coeff<#one>) {
  // expected-error @+1 {{needs an odd element from 1 to 31, not -1}}
  %0 = poly.automorphism %x by -1 : !poly.coeff<#one>
  return
}

// -----

#cyclic = #poly.ring<n = 16, moduli = [193], cyclic>
func.func @element_beyond_a_cyclic_order(%x: !poly.coeff<#cyclic>) {
  // expected-error @+1 {{needs an odd element from 1 to 15, not 17}}
  %0 = poly.automorphism %x by 17 : !poly.coeff<#cyclic>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
func.func @mixed_forms(%x: !poly.coeff<#one>, %y: !poly.eval<#one>) {
  // expected-error @+1 {{requires the same type for all operands and results}}
  %0 = "poly.mul"(%x, %y) : (!poly.coeff<#one>, !poly.eval<#one>) -> !poly.coeff<#one>
  return
}
