// Limbs 0 and 1 are in u64, and 2 and 3 in f64. A large launch takes the two words in turns. The
// third argument holds the four jobs, with the first in its low 16 bits.
// RUN: ringsmith-opt "%s" --passes-before=tile-distribute --tile-distribute \
// RUN:   | FileCheck "%s" -D#%x,JOBS=0x0003000100020000
// RUN: sed 's/<64x/<2x/' "%s" | ringsmith-opt --passes-before=tile-distribute --tile-distribute \
// RUN:   | FileCheck "%s" -D#%x,JOBS=0x0003000200010000

!e = !poly.eval<64x#poly.ring<n = 4096, moduli = [1152921504606830593, 1152921504606748673, 40961, 65537]>>

// CHECK: thread.dispatch {{.*}}array<i64: 0, 24, [[#%u,JOBS]],
func.func @main(%x: !e) -> !e {
  %0 = poly.mul %x, %x : !e
  return %0 : !e
}
