// The dialect's three states, on a program that has views, a mix, a loop and exchanges.
// DEFINE: %{again} = ringsmith-opt "%t.mlir" --mlir-print-op-generic | ringsmith-opt \
// DEFINE:   | diff "%t.mlir" -
// RUN: ringsmith-opt "%s" --passes-before=tile-fuse -o "%t.mlir" && %{again}
// RUN: ringsmith-opt "%s" --passes-before=tile-distribute -o "%t.mlir" && %{again}
// RUN: ringsmith-opt "%s" --passes-before=modarith-place-corrections -o "%t.mlir" && %{again}

#ring = #poly.ring<n = 256, moduli = [7681, 12289]>
!c = !poly.coeff<#ring>
!e = !poly.eval<#ring>
!digits = !poly.coeff<2x#ring>
!key = !poly.eval<2x#ring>

func.func @main(%x: !c, %key: !key) -> !c {
  %0 = poly.automorphism %x by 5 : !c
  %1 = poly.raise_digits %0 of 1 : !c -> !digits
  %2 = poly.ntt %1 : !digits -> !key
  %3 = poly.mul %2, %key : !key
  %4 = poly.sum %3 axis 0 : !key -> !e
  %5 = poly.intt %4 : !e -> !c
  return %5 : !c
}
