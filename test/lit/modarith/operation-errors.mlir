// RUN: ringsmith-opt "%s" --split-input-file --verify-diagnostics

!u64 = !modarith.modulus<#modarith.arithmetic<u64 max 4611686018425815041, "shoup", "montgomery">>
func.func @bound_from_nowhere(%q: !u64, %x: !modarith.word) {
  // expected-error @+1 {{claims a bound, but has an operand without one}}
  %0 = modarith.neg %q, %x : (!u64, !modarith.word) -> !modarith.word<2.0>
  return
}

// -----

!u64 = !modarith.modulus<#modarith.arithmetic<u64 max 4611686018425815041, "shoup", "montgomery">>
func.func @understated_sum(%q: !u64, %x: !modarith.word<1.0>, %y: !modarith.word<1.5>) {
  // expected-error @+1 {{can reach '!modarith.word<2.5>', beyond the bound of its result}}
  %0 = modarith.add %q, %x, %y
      : (!u64, !modarith.word<1.0>, !modarith.word<1.5>) -> !modarith.word<2.0>
  return
}

// -----

!u64 = !modarith.modulus<#modarith.arithmetic<u64 max 4611686018425815041, "shoup", "montgomery">>
func.func @understated_selection(
    %q: !u64, %x: i1, %y: !modarith.word<1.0>,
    %z: !modarith.word<2.0>) {
  // expected-error @+1 {{can reach '!modarith.word<2.0>'}}
  %0 = modarith.select %q, %x, %y, %z
      : (!u64, i1, !modarith.word<1.0>, !modarith.word<2.0>) -> !modarith.word<1.0>
  return
}

// -----

!u64 = !modarith.modulus<#modarith.arithmetic<u64 max 4611686018425815041, "shoup", "montgomery">>
func.func @unreduced_export(%q: !u64, %x: !modarith.word<1.00390625>) {
  // expected-error @+1 {{needs a fully reduced word}}
  %0 = modarith.export %q, %x : (!u64, !modarith.word<1.00390625>) -> i64
  return
}

// -----

!f64 = !modarith.modulus<#modarith.arithmetic<f64 max 1125899902124033, "fma", "fma">>
func.func @export_that_may_be_q(%q: !f64, %x: !modarith.word<1.0>) {
  // expected-error @+1 {{needs a fully reduced word}}
  %0 = modarith.export %q, %x : (!f64, !modarith.word<1.0>) -> i64
  return
}

// -----

!u64 = !modarith.modulus<#modarith.arithmetic<u64 max 4611686018425815041, "shoup", "montgomery">>
func.func @missing_quotient(%q: !u64, %x: !modarith.word, %y: i64) {
  // expected-error @+1 {{needs a constant of 2 words}}
  %0 = modarith.mul_constant %q, %x, %y : (!u64, !modarith.word, i64) -> !modarith.word
  return
}

// -----

!f64 = !modarith.modulus<#modarith.arithmetic<f64 max 1125899902124033, "fma", "fma">>
func.func @no_quotient_to_undo(%q: !f64, %y: i64) {
  // expected-error @+1 {{needs an arithmetic whose constants have quotients}}
  %0 = modarith.constant_of %q, %y : (!f64, i64) -> i64
  return
}

// -----

!f64 = !modarith.modulus<#modarith.arithmetic<f64 max 1125899902124033, "fma", "fma">>
func.func @needless_quotient(%q: !f64, %x: !modarith.word, %y: i64, %z: i64) {
  // expected-error @+1 {{needs a constant of 1 words}}
  %0 = modarith.mul_constant %q, %x, %y, %z : (!f64, !modarith.word, i64, i64) -> !modarith.word
  return
}

// -----

!u64 = !modarith.modulus<#modarith.arithmetic<u64 max 4611686018425815041, "shoup", "montgomery">>
func.func @missing_channel(%q: !u64, %x: !modarith.word<1.0>) {
  // expected-error @+1 {{names no channel}}
  %0 = modarith.pack %q, %x {channel = @sums} : (!u64, !modarith.word<1.0>) -> i64
  return
}

// -----

!u64 = !modarith.modulus<#modarith.arithmetic<u64 max 4611686018425815041, "shoup", "montgomery">>
modarith.channel @sums {bound = 2.0}
func.func @sends_too_much(%q: !u64, %x: !modarith.word<3.0>) {
  // expected-error @+1 {{does not keep to the bound of @sums}}
  %0 = modarith.pack %q, %x {channel = @sums} : (!u64, !modarith.word<3.0>) -> i64
  return
}

// -----

!u64 = !modarith.modulus<#modarith.arithmetic<u64 max 4611686018425815041, "shoup", "montgomery">>
modarith.channel @sums {bound = 2.0}
func.func @sends_without_a_bound(%q: !u64, %x: !modarith.word) {
  // expected-error @+1 {{does not keep to the bound of @sums}}
  %0 = modarith.pack %q, %x {channel = @sums} : (!u64, !modarith.word) -> i64
  return
}

// -----

!u64 = !modarith.modulus<#modarith.arithmetic<u64 max 4611686018425815041, "shoup", "montgomery">>
modarith.channel @sums {bound = 2.0}
func.func @expects_too_little(%q: !u64, %x: i64) {
  // expected-error @+1 {{does not keep to the bound of @sums}}
  %0 = modarith.unpack %q, %x {channel = @sums} : (!u64, i64) -> !modarith.word<1.0>
  return
}

// -----

!u64 = !modarith.modulus<#modarith.arithmetic<u64 max 4611686018425815041, "shoup", "montgomery">>
modarith.channel @sums {bound = 2.0}
func.func @expects_more_than_a_word(%q: !u64, %x: i64) {
  // expected-error @+1 {{does not keep to the bound of @sums}}
  %0 = modarith.unpack %q, %x {channel = @sums} : (!u64, i64) -> !modarith.word<5.0>
  return
}
