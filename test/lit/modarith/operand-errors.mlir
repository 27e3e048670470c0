// A bound is worth something only if the operands' own bounds and arithmetic are sound.
// RUN: ringsmith-opt "%s" --split-input-file --verify-diagnostics

!q = !modarith.modulus<#modarith.arithmetic<u64 max 4611686018427322369, "shoup", "montgomery">>
func.func @operand_beyond_its_word(%q: !q, %x: !modarith.word<100.0>) {
  // expected-error @+1 {{could overflow its word}}
  %0 = modarith.correct %q, %x {multiple = 0 : i32} : (!q, !modarith.word<100.0>) -> !modarith.word<2.0>
  return
}

// -----

!narrow = !modarith.modulus<#modarith.arithmetic<u32 max 97, "shoup", "montgomery">>
!wide = !modarith.modulus<#modarith.arithmetic<u64 max 97, "shoup", "montgomery">>
func.func @another_arithmetic(%p: !narrow, %q: !wide, %bits: i32) {
  %x = modarith.import %p, %bits {bound = 1.0} : (!narrow, i32) -> !modarith.word
  // expected-error @+1 {{has an operand in another arithmetic}}
  %0 = modarith.neg %q, %x : (!wide, !modarith.word) -> !modarith.word
  return
}

// -----

!q = !modarith.modulus<#modarith.arithmetic<u32 max 97, "shoup", "montgomery">>
func.func @empty_sum(%q: !q) {
  // expected-error @+1 {{needs at least one term}}
  %0 = modarith.dot %q : (!q) -> !modarith.word
  return
}

// -----

// expected-error @+1 {{a bound is positive}}
func.func private @negative_bound(!modarith.word<-3.0>)
