// RUN: ringsmith-opt "%s" --split-input-file --verify-diagnostics

!plain = !tile.view<rank = 0>
!array = !tile.array<[], row 0, limbs 2>
func.func @missing_body(%v: !plain) {
  tile.launch {
    // expected-error @+1 {{names no body}}
    tile.instance @body(%v) over !array : !plain
  }
  return
}

// -----

!plain = !tile.view<rank = 0>
!lazy = !tile.view<rank = 0, lazy = true>
!array = !tile.array<[], row 0, limbs 2>
tile.body @body rank 0 shape -1 {
^bb0(%v: !plain):
}
func.func @other_arguments(%v: !lazy) {
  tile.launch {
    // expected-error @+1 {{does not match the arguments and rank of its body}}
    tile.instance @body(%v) over !array : !lazy
  }
  return
}

// -----

!plain = !tile.view<rank = 0>
!batch = !tile.array<[3], row 0, limbs 2>
tile.body @body rank 0 shape -1 {
^bb0(%v: !plain):
}
func.func @other_rank(%v: !plain) {
  tile.launch {
    // expected-error @+1 {{does not match the arguments and rank of its body}}
    tile.instance @body(%v) over !batch : !plain
  }
  return
}

// -----

func.func @missing_kernel() {
  // expected-error @+1 {{names no kernel}}
  tile.dispatch @kernel grid [1, 1, 1] {
      after = array<i32>, bases = array<i32: -1>, facts = {}, words = array<i64: 0>}
  return
}

// -----

func.func private @kernel()
func.func @flat_grid() {
  // expected-error @+1 {{needs a grid of three axes, and a base for each word}}
  tile.dispatch @kernel grid [1, 1] {
      after = array<i32>, bases = array<i32: -1>, facts = {}, words = array<i64: 0>}
  return
}

// -----

func.func private @kernel()
func.func @word_without_a_base() {
  // expected-error @+1 {{needs a grid of three axes, and a base for each word}}
  tile.dispatch @kernel grid [1, 1, 1] {
      after = array<i32>, bases = array<i32>, facts = {}, words = array<i64: 0>}
  return
}
