// Words of 30 and 62 bits can reach 4q, and those of 50 bits in floating point not quite that.
// RUN: ringsmith-opt "%s" --split-input-file --verify-diagnostics

!u32 = !modarith.modulus<#modarith.arithmetic<u32 max 1073479681, "shoup", "montgomery">>
func.func @sum_in_u32(%q: !u32, %x: !modarith.word<2.0>, %y: !modarith.word<2.00390625>) {
  %0 = modarith.add %q, %x, %x
      : (!u32, !modarith.word<2.0>, !modarith.word<2.0>) -> !modarith.word<4.0>
  // expected-error @+1 {{could overflow its word}}
  %1 = modarith.add %q, %y, %y
      : (!u32, !modarith.word<2.00390625>, !modarith.word<2.00390625>) -> !modarith.word<4.0>
  return
}

// -----

!f64 = !modarith.modulus<#modarith.arithmetic<f64 max 1125899902124033, "fma", "fma">>
func.func @sum_in_f64(%q: !f64, %x: !modarith.word<1.99609375>, %y: !modarith.word<2.0>) {
  %0 = modarith.add %q, %x, %x
      : (!f64, !modarith.word<1.99609375>, !modarith.word<1.99609375>) -> !modarith.word<3.9921875>
  // expected-error @+1 {{could overflow its word}}
  %1 = modarith.add %q, %y, %y
      : (!f64, !modarith.word<2.0>, !modarith.word<2.0>) -> !modarith.word<3.9921875>
  return
}

// -----

!u64 = !modarith.modulus<#modarith.arithmetic<u64 max 4611686018425815041, "shoup", "montgomery">>
func.func @sum_in_u64(%q: !u64, %x: !modarith.word<2.0>, %y: !modarith.word<2.00390625>) {
  %0 = modarith.add %q, %x, %x
      : (!u64, !modarith.word<2.0>, !modarith.word<2.0>) -> !modarith.word<4.0>
  // expected-error @+1 {{could overflow its word}}
  %1 = modarith.add %q, %y, %y
      : (!u64, !modarith.word<2.00390625>, !modarith.word<2.00390625>) -> !modarith.word<4.0>
  return
}

// -----

!u64 = !modarith.modulus<#modarith.arithmetic<u64 max 4611686018425815041, "shoup", "montgomery">>
func.func @difference_adds_a_whole_multiple(
    %q: !u64, %x: !modarith.word<2.5>, %y: !modarith.word<1.25>) {
  // expected-error @+1 {{could overflow its word}}
  %0 = modarith.sub %q, %x, %y
      : (!u64, !modarith.word<2.5>, !modarith.word<1.25>) -> !modarith.word<4.0>
  return
}

// -----

!u64 = !modarith.modulus<#modarith.arithmetic<u64 max 4611686018425815041, "shoup", "montgomery">>
func.func @negative_of_zero_is_the_multiple(%q: !u64, %x: !modarith.word<4.0>) {
  // expected-error @+1 {{could overflow its word}}
  %0 = modarith.neg %q, %x : (!u64, !modarith.word<4.0>) -> !modarith.word<4.0>
  return
}

// -----

!barrett = !modarith.modulus<#modarith.arithmetic<u64 max 4611686018425815041, "shoup", "barrett-1">>
func.func @product_beyond_barrett(%q: !barrett, %x: !modarith.word<2.0>, %y: !modarith.word<1.0>) {
  // expected-error @+1 {{could overflow its word}}
  %0 = modarith.dot %q, %x, %y
      : (!barrett, !modarith.word<2.0>, !modarith.word<1.0>) -> !modarith.word<4.0>
  return
}

// -----

!u32 = !modarith.modulus<#modarith.arithmetic<u32 max 1073479681, "shoup", "montgomery">>
func.func @product_beyond_montgomery(%q: !u32, %x: !modarith.word<4.0>, %y: !modarith.word<4.0>) {
  // expected-error @+1 {{could overflow its word}}
  %0 = modarith.dot %q, %x, %y
      : (!u32, !modarith.word<4.0>, !modarith.word<4.0>) -> !modarith.word<4.0>
  return
}

// -----

!f64 = !modarith.modulus<#modarith.arithmetic<f64 max 1125899902124033, "fma", "fma">>
func.func @product_beyond_rounding(%q: !f64, %x: !modarith.word<2.0>, %y: !modarith.word<1.0>) {
  // expected-error @+1 {{could overflow its word}}
  %0 = modarith.dot %q, %x, %y
      : (!f64, !modarith.word<2.0>, !modarith.word<1.0>) -> !modarith.word<3.0>
  return
}

// -----

!f64 = !modarith.modulus<#modarith.arithmetic<f64 max 1125899902124033, "fma", "fma">>
func.func @sum_of_products_in_floating_point(
    %q: !f64, %x: !modarith.word<0.5>, %y: !modarith.word<0.5>,
    %z: !modarith.word<0.5>, %w: !modarith.word<0.5>) {
  // expected-error @+1 {{could overflow its word}}
  %0 = modarith.dot %q, %x, %y, %z, %w
      : (!f64, !modarith.word<0.5>, !modarith.word<0.5>, !modarith.word<0.5>, !modarith.word<0.5>) -> !modarith.word<3.0>
  return
}

// -----

!u32 = !modarith.modulus<#modarith.arithmetic<u32 max 1073479681, "shoup", "montgomery">>
func.func @import_beyond_the_word(%q: !u32, %x: i32) {
  // expected-error @+1 {{could overflow its word}}
  %0 = modarith.import %q, %x {bound = 5.0} : (!u32, i32) -> !modarith.word<4.0>
  return
}

// -----

!f64 = !modarith.modulus<#modarith.arithmetic<f64 max 1125899902124033, "fma", "fma">>
func.func @integers_too_wide(%q: !f64, %x: i64, %y: i64) {
  // expected-error @+1 {{could overflow its word}}
  %0 = modarith.combine %q, %x, %y {bits = 51 : i32} : (!f64, i64, i64) -> !modarith.word<1.0>
  return
}

// -----

!u32 = !modarith.modulus<#modarith.arithmetic<u32 max 1073479681, "shoup", "montgomery">>
func.func @sum_beyond_two_words(%q: !u32, %x: i32, %y: i32) {
  // expected-error @+1 {{could overflow its word}}
  %0 = modarith.reduce %q, %x, %y {bits = 32 : i32} : (!u32, i32, i32) -> !modarith.word<2.0>
  return
}

// -----

!u64 = !modarith.modulus<#modarith.arithmetic<u64 max 4611686018425815041, "shoup", "montgomery">>
func.func @difference_reaches_the_sign_bit(%q: !u64, %x: !modarith.word<4.0>) {
  // expected-error @+1 {{could overflow its word}}
  %0 = modarith.correct %q, %x {multiple = 1 : i32}
      : (!u64, !modarith.word<4.0>) -> !modarith.word<3.0>
  return
}

// -----

!f64 = !modarith.modulus<#modarith.arithmetic<f64 max 1125899902124033, "fma", "fma">>
func.func @subtraction_in_floating_point(%q: !f64, %x: !modarith.word<2.0>) {
  // expected-error @+1 {{could overflow its word}}
  %0 = modarith.correct %q, %x {multiple = 1 : i32}
      : (!f64, !modarith.word<2.0>) -> !modarith.word<1.0>
  return
}

// -----

!u64 = !modarith.modulus<#modarith.arithmetic<u64 max 4611686018425815041, "shoup", "montgomery">>
func.func @shift_under_another_modulus(%q: !u64, %x: !modarith.word<1.0>) {
  // expected-error @+1 {{could overflow its word}}
  %0 = modarith.shift %q, %x {amount = 3 : i32} : (!u64, !modarith.word<1.0>) -> !modarith.word<1.0>
  return
}

// -----

!goldilocks = !modarith.modulus<#modarith.arithmetic<u64 max 18446744069414584321, "goldilocks", "goldilocks">>
func.func @unreduced_goldilocks(
    %q: !goldilocks, %x: !modarith.word<1.0>, %y: !modarith.word<1.0>) {
  // expected-error @+1 {{could overflow its word}}
  %0 = modarith.add %q, %x, %y
      : (!goldilocks, !modarith.word<1.0>, !modarith.word<1.0>) -> !modarith.word<2.0>
  return
}
