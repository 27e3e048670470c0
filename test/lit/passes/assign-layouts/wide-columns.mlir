// Columns in several waves take 16 words a thread, unless the launch is small or the schedule
// shapes its blocks.
// RUN: ringsmith-opt "%s" --passes-before=tile-plan-buffers | FileCheck "%s" --check-prefix=WIDE
// RUN: sed 's/<128x/<32x/g' "%s" | ringsmith-opt --passes-before=tile-plan-buffers \
// RUN:   | FileCheck "%s" --check-prefix=USUAL
// RUN: echo '{"threads": 256}' | ringsmith-opt "%s" --schedule=- --passes-before=tile-plan-buffers \
// RUN:   | FileCheck "%s" --check-prefix=USUAL

// WIDE: registers = [12, 13, 14, 15], threads = [0, 1, 2, 3, 4, 9, 10, 11]
// USUAL: registers = [13, 14, 15], threads = [0, 1, 2, 3, 9, 10, 11, 12]

#ring = #poly.ring<n = 65536, moduli = [786433]>

func.func @main(%a: !poly.coeff<128x#ring>) -> !poly.coeff<128x#ring> {
  %0 = poly.ntt %a : !poly.coeff<128x#ring> -> !poly.eval<128x#ring>
  %1 = poly.mul %0, %0 : !poly.eval<128x#ring>
  %2 = poly.intt %1 : !poly.eval<128x#ring> -> !poly.coeff<128x#ring>
  return %2 : !poly.coeff<128x#ring>
}
