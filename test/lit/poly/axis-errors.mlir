// RUN: ringsmith-opt "%s" --split-input-file --verify-diagnostics

#one = #poly.ring<n = 16, moduli = [97]>
func.func @missing_axis(%x: !poly.coeff<3x#one>) {
  // expected-error @+1 {{names axis 1 of a type with 1 leading axes}}
  %0 = poly.take %x[0] axis 1 : !poly.coeff<3x#one> -> !poly.coeff<#one>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
func.func @index_beyond_the_axis(%x: !poly.coeff<3x#one>) {
  // expected-error @+1 {{index 3 is outside an axis of 3}}
  %0 = poly.take %x[3] axis 0 : !poly.coeff<3x#one> -> !poly.coeff<#one>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
func.func @negative_index(%x: !poly.coeff<3x#one>) {
  // expected-error @+1 {{index -1 is outside an axis of 3}}
  %0 = poly.take %x[-1] axis 0 : !poly.coeff<3x#one> -> !poly.coeff<#one>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
func.func @take_changes_form(%x: !poly.coeff<3x#one>) {
  // expected-error @+1 {{must keep the ring, form and other axes of its operand}}
  %0 = poly.take %x[0] axis 0 : !poly.coeff<3x#one> -> !poly.eval<#one>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
func.func @slice_beyond_the_axis(%x: !poly.coeff<3x#one>) {
  // expected-error @+1 {{reaches beyond an axis of 3}}
  %0 = poly.slice %x from 2 axis 0 : !poly.coeff<3x#one> -> !poly.coeff<2x#one>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
func.func @slice_drops_the_axis(%x: !poly.coeff<3x#one>) {
  // expected-error @+1 {{must keep the ring, form and other axes of its operand}}
  %0 = poly.slice %x from 0 axis 0 : !poly.coeff<3x#one> -> !poly.coeff<#one>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
func.func @short_stack(%x: !poly.coeff<#one>) {
  // expected-error @+1 {{has 2 operands for an axis of 3}}
  %0 = poly.stack %x, %x axis 0 : !poly.coeff<#one> -> !poly.coeff<3x#one>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
#other = #poly.ring<n = 16, moduli = [193]>
func.func @broadcast_changes_ring(%x: !poly.coeff<#one>) {
  // expected-error @+1 {{must keep the ring, form and other axes of its operand}}
  %0 = poly.broadcast %x axis 0 : !poly.coeff<#one> -> !poly.coeff<3x#other>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
func.func @sum_keeps_the_axis(%x: !poly.coeff<3x#one>) {
  // expected-error @+1 {{must keep the ring, form and other axes of its operand}}
  %0 = poly.sum %x axis 0 : !poly.coeff<3x#one> -> !poly.coeff<3x#one>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
#two = #poly.ring<n = 16, moduli = [97, 193]>
func.func @limb_beyond_the_ring(%x: !poly.coeff<#two>) {
  // expected-error @+1 {{reaches beyond the 2 limbs there are}}
  %0 = poly.take_limbs %x from 2 : !poly.coeff<#two> -> !poly.coeff<#one>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
#two = #poly.ring<n = 16, moduli = [97, 193]>
func.func @limb_under_another_modulus(%x: !poly.coeff<#two>) {
  // expected-error @+1 {{must keep the moduli, roots, form and axes of its operand}}
  %0 = poly.take_limbs %x from 1 : !poly.coeff<#two> -> !poly.coeff<#one>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
#two = #poly.ring<n = 16, moduli = [97, 193]>
func.func @short_join(%x: !poly.coeff<#one>) {
  // expected-error @+1 {{has 1 limbs for a result of 2}}
  %0 = poly.join_limbs %x : !poly.coeff<#one> -> !poly.coeff<#two>
  return
}

// -----

#ring = #poly.ring<n = 16, moduli = [97]>
func.func @empty_stack() {
  // expected-error @+1 {{needs at least one operand}}
  %0 = poly.stack axis 0 : !poly.coeff<#ring> -> !poly.coeff<3x#ring>
  return
}
