// Each of these choices in the schedule changes how words travel. The function has a kernel's name,
// which must do no harm.
// RUN: echo '{"passes": [8], "register_bits": 3, "exchange": "shuffle", \
// RUN:   "twiddle_path": "direct"}' > "%t.json"
// RUN: ringsmith-opt "%s" --passes-before=tile-distribute --tile-distribute --schedule="%t.json" \
// RUN:   | FileCheck "%s" --check-prefix=SHUFFLE --implicit-check-not="shared %"
// RUN: echo '{"passes": [8], "cluster": 2, "register_bits": 2}' > "%t.json"
// RUN: ringsmith-opt "%s" --passes-before=tile-distribute --tile-distribute --schedule="%t.json" \
// RUN:   | FileCheck "%s" --check-prefix=CLUSTER
// RUN: echo '{"passes": [8], "twiddle_path": "shared"}' > "%t.json"
// RUN: ringsmith-opt "%s" --passes-before=tile-distribute --tile-distribute --schedule="%t.json" \
// RUN:   | FileCheck "%s" --check-prefix=STAGED

// SHUFFLE: thread.shuffle

// CLUSTER: thread.barrier cluster
// CLUSTER: thread.write peer
// CLUSTER: thread.barrier cluster
// CLUSTER: thread.read shared

// Twiddles are copied while the launch before may still run, and never read from the table after.
// STAGED: thread.read table
// STAGED: thread.write shared
// STAGED: thread.barrier block
// STAGED: thread.await
// STAGED-NOT: thread.read table

#ring = #poly.ring<n = 256, moduli = [7681]>
func.func @kernel_0(%a: !poly.coeff<#ring>) -> !poly.eval<#ring> {
  %values = poly.ntt %a : !poly.coeff<#ring> -> !poly.eval<#ring>
  return %values : !poly.eval<#ring>
}
