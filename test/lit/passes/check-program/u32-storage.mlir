// RUN: ringsmith-opt "%s" --poly-check-program --storage=u32 --split-input-file --verify-diagnostics

!p = !poly.coeff<#poly.ring<n = 16, moduli = [2146959361]>>
func.func @widest(%x: !p) -> !p { return %x : !p }

// -----

!p = !poly.coeff<#poly.ring<n = 16, moduli = [97, 4293918721]>>
// expected-error @+1 {{u32 storage needs moduli below 2^31, but one is 4293918721}}
func.func @too_wide(%x: !p) -> !p { return %x : !p }
