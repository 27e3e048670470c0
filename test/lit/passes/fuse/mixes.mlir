// A mix joins the transform after it if the schedule allows that many terms.
// DEFINE: %{launches} = ringsmith-opt "%s" --schedule=- --passes-before=tile-fuse --tile-fuse \
// DEFINE:   | grep tile.launch
// RUN: echo '{"passes": [4], "fused_mix_terms": 2}' | %{launches} | count 1
// RUN: echo '{"passes": [4], "fused_mix_terms": 1}' | %{launches} | count 2

!from = !poly.coeff<#poly.ring<n = 16, moduli = [97, 193]>>
#to = #poly.ring<n = 16, moduli = [257]>

func.func @main(%x: !from) -> !poly.eval<#to> {
  %0 = poly.fast_convert %x : !from -> !poly.coeff<#to>
  %1 = poly.ntt %0 : !poly.coeff<#to> -> !poly.eval<#to>
  return %1 : !poly.eval<#to>
}
