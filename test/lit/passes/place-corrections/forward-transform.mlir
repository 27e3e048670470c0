// The corrections of a thread in a forward transform of 2^16 points, before the final reduction.
// It runs 128 butterflies on 16 words, and a library corrects once in each.
// DEFINE: %{q} =
// DEFINE: %{corrections} = sed s/MODULUS/%{q}/ "%s" > "%t.mlir" \
// DEFINE:   && echo '{"passes": [8, 8], "register_bits": 4, "threads": 128, \
// DEFINE:             "twiddle_path": "direct", \
// DEFINE:             "arithmetic": {"word": "u64", "constants": "shoup"}}' \
// DEFINE:   | ringsmith-opt "%t.mlir" --schedule=- --passes-before=modarith-place-corrections \
// DEFINE:       --modarith-place-corrections \
// DEFINE:   | awk -f "%S/../Inputs/early-corrections.awk"

// 55 bits
// REDEFINE: %{q} = 36028797005856769
// RUN: %{corrections} | FileCheck "%s" -DCOUNT=0

// 60 bits
// REDEFINE: %{q} = 1152921504606584833
// RUN: %{corrections} | FileCheck "%s" -DCOUNT=18

// 62 bits: a word holds only 4q, so little is saved.
// REDEFINE: %{q} = 4611686018425815041
// RUN: %{corrections} | FileCheck "%s" -DCOUNT=120

// CHECK: 128 products, [[COUNT]] corrections

#ring = #poly.ring<n = 65536, moduli = [MODULUS]>

func.func @main(%x: !poly.coeff<#ring>) -> !poly.eval<#ring> {
  %0 = poly.ntt %x : !poly.coeff<#ring> -> !poly.eval<#ring>
  return %0 : !poly.eval<#ring>
}
