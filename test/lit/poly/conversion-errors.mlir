// RUN: ringsmith-opt "%s" --split-input-file --verify-diagnostics

#one = #poly.ring<n = 16, moduli = [97]>
#other = #poly.ring<n = 16, moduli = [193]>
func.func @evaluations(%x: !poly.eval<#one>) {
  // expected-error @+1 {{works on coefficient form}}
  %0 = poly.fast_convert %x : !poly.eval<#one> -> !poly.eval<#other>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
#other = #poly.ring<n = 16, moduli = [193]>
func.func @lost_axis(%x: !poly.coeff<3x#one>) {
  // expected-error @+1 {{must have the leading axes [3]}}
  %0 = poly.centred_convert %x : !poly.coeff<3x#one> -> !poly.coeff<#other>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
#long = #poly.ring<n = 32, moduli = [193]>
func.func @another_degree(%x: !poly.coeff<#one>) {
  // expected-error @+1 {{must keep the polynomial modulus of its operand}}
  %0 = poly.fast_convert %x : !poly.coeff<#one> -> !poly.coeff<#long>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
#cyclic = #poly.ring<n = 16, moduli = [193], cyclic>
func.func @into_a_cyclic_ring(%x: !poly.coeff<#one>) {
  // expected-error @+1 {{must keep the polynomial modulus of its operand}}
  %0 = poly.fast_convert %x : !poly.coeff<#one> -> !poly.coeff<#cyclic>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
#other = #poly.ring<n = 16, moduli = [193]>
func.func @exact_from_one_limb(%x: !poly.coeff<#one>) {
  // expected-error @+1 {{needs at least two limbs; poly.centred_convert is exact for one}}
  %0 = poly.exact_convert %x : !poly.coeff<#one> -> !poly.coeff<#other>
  return
}

// -----

#other = #poly.ring<n = 16, moduli = [193]>
#wide = #poly.ring<n = 16, moduli = [97, 18446744069414584321]>
func.func @exact_by_a_64_bit_modulus(%x: !poly.coeff<#wide>) {
  // expected-error @+1 {{needs a modulus from 2 to 2^62 - 1}}
  %0 = poly.exact_convert %x : !poly.coeff<#wide> -> !poly.coeff<#other>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
#other = #poly.ring<n = 16, moduli = [193]>
func.func @multiple_of_one(%x: !poly.coeff<#one>) {
  // expected-error @+1 {{needs a modulus from 2 to 2^62 - 1}}
  %0 = poly.convert_to_multiple %x of 1 : !poly.coeff<#one> -> !poly.coeff<#other>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
#other = #poly.ring<n = 16, moduli = [193]>
func.func @shared_factor(%x: !poly.coeff<#one>) {
  // expected-error @+1 {{needs a modulus that is coprime to 97}}
  %0 = poly.convert_to_multiple %x of 194 : !poly.coeff<#one> -> !poly.coeff<#other>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
#other = #poly.ring<n = 16, moduli = [193]>
func.func @unreduced_factor(%x: !poly.coeff<#one>) {
  // expected-error @+1 {{needs a factor and a term that are reduced modulo 5}}
  %0 = poly.remainder %x times 5 plus 0 modulo 5 : !poly.coeff<#one> -> !poly.coeff<#other>
  return
}

// -----

#one = #poly.ring<n = 16, moduli = [97]>
#other = #poly.ring<n = 16, moduli = [193]>
func.func @unreduced_term(%x: !poly.coeff<#one>) {
  // expected-error @+1 {{needs a factor and a term that are reduced modulo 5}}
  %0 = poly.remainder %x times 1 plus 5 modulo 5 : !poly.coeff<#one> -> !poly.coeff<#other>
  return
}

// -----

#two = #poly.ring<n = 16, moduli = [97, 193]>
func.func @empty_digits(%x: !poly.coeff<#two>) {
  // expected-error @+1 {{needs digits of 1 to 1024 limbs}}
  %0 = poly.raise_digits %x of 0 : !poly.coeff<#two> -> !poly.coeff<2x#two>
  return
}

// -----

#two = #poly.ring<n = 16, moduli = [97, 193]>
func.func @too_many_digits(%x: !poly.coeff<#two>) {
  // expected-error @+1 {{must have the leading axes [1]}}
  %0 = poly.raise_digits %x of 2 : !poly.coeff<#two> -> !poly.coeff<2x#two>
  return
}
