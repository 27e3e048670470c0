// RUN: ringsmith-opt "%s" --split-input-file --verify-diagnostics

#one = #poly.ring<n = 16, moduli = [97]>
// expected-error @+1 {{expected the form 'coeff' or 'eval'}}
!bad = !poly.values<#one>

// -----

#one = #poly.ring<n = 16, moduli = [97]>
// expected-error @+1 {{there are at most 6 leading axes, not 7}}
!bad = !poly.coeff<1x1x1x1x1x1x1x#one>

// -----

#one = #poly.ring<n = 16, moduli = [97]>
// expected-error @+1 {{an axis must not be empty}}
!bad = !poly.coeff<2x0x#one>

// -----

#one = #poly.ring<n = 16, moduli = [97]>
// expected-error @+1 {{an array holds at most 17179869184 residues}}
!bad = !poly.coeff<1073741825x#one>

// -----

#one = #poly.ring<n = 16, moduli = [97]>
// expected-error @+1 {{an array holds at most 17179869184 residues}}
!bad = !poly.coeff<4294967296x4294967296x#one>
