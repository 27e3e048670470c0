// A choice that the device or the program cannot take is refused under its entry's name.
// RUN: echo '{"cluster": 2}' > "%t.json"
// RUN: not ringsmith-compile "%s" --target=sm_89 --schedule="%t.json" 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=OLD
// OLD: error: the schedule's "cluster" needs a GPU from sm_90 on
// RUN: not ringsmith-compile "%s" --schedule="%t.json" 2>&1 | FileCheck "%s" --check-prefix=SMALL
// SMALL: error: the schedule's "cluster" leaves a block less than a warp

// RUN: echo '{"exchange": "shuffle"}' > "%t.json"
// RUN: not ringsmith-compile "%s" --target=cpu --schedule="%t.json" 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=CPU
// CPU: error: the schedule's "exchange" needs a GPU

// RUN: echo '{"threads": [64, 64, 64]}' > "%t.json"
// RUN: not ringsmith-compile "%s" --schedule="%t.json" 2>&1 | FileCheck "%s" --check-prefix=LIST
// LIST: error: the schedule's "threads" needs one value, or one for each of the 1 "passes"

// RUN: echo '{"program": "0123456789abcdef"}' > "%t.json"
// RUN: not ringsmith-compile "%s" --schedule="%t.json" 2>&1 | FileCheck "%s" --check-prefix=OTHER
// OTHER: error: the schedule's "program" is 0123456789abcdef, so it was made for another program

!p = !poly.coeff<#poly.ring<n = 16, moduli = [97]>>
func.func @square(%a: !p) -> !p {
  %b = poly.mul %a, %a : !p
  return %b : !p
}
