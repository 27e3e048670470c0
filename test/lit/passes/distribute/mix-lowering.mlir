// DEFINE: %{distribute} = ringsmith-opt "%s" --schedule=- --passes-before=tile-distribute \
// DEFINE:   --tile-distribute
// RUN: echo '{"mix": "bytes", "fused_mix_terms": 0}' | %{distribute} \
// RUN:   | FileCheck "%s" --check-prefix=BYTES --implicit-check-not=modarith.combine
// RUN: echo '{"mix": "words", "fused_mix_terms": 0}' | %{distribute} \
// RUN:   | FileCheck "%s" --check-prefix=WORDS --implicit-check-not=thread.mma

// BYTES: thread.mma
// WORDS: modarith.combine

!from = !poly.coeff<#poly.ring<n = 256, moduli = [7681, 10753, 11777]>>
!to = !poly.coeff<#poly.ring<n = 256, moduli = [12289]>>

func.func @main(%x: !from) -> !to {
  %0 = poly.fast_convert %x : !from -> !to
  return %0 : !to
}
