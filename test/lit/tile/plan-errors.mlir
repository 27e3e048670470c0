// RUN: ringsmith-opt "%s" --split-input-file --verify-diagnostics

!plain = !tile.view<rank = 0>
!array = !tile.array<[], modulus 0, limbs 2>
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
!array = !tile.array<[], modulus 0, limbs 2>
tile.body @body rank 0 shape <pointwise> {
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
!batch = !tile.array<[3], modulus 0, limbs 2>
tile.body @body rank 0 shape <pointwise> {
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

// expected-error @+1 {{a shape has a number exactly if it is that of a pass}}
tile.body @body rank 0 shape <mix 1> {
^bb0:
}

// -----

#basis = #tile.basis<logN = 4, cyclic = false, moduli = [97], roots = [19]>
// expected-error @+1 {{needs passes that add up to log N}}
tile.program "main" on #basis passes [2, 3] {
^bb0:
}

// -----

#basis = #tile.basis<logN = 4, cyclic = false, moduli = [97], roots = [19]>
tile.program "main" on #basis passes [4] {
^bb0(%out: !tile.buffer<1>):
  %view = tile.view %out at 0 by [] : !tile.buffer<1> -> !tile.view<rank = 0>
  // expected-error @+1 {{names no program before its own}}
  tile.call "main" on %view {limbs = array<i64: 1>} : !tile.view<rank = 0>
}

// -----

#basis = #tile.basis<logN = 4, cyclic = false, moduli = [97], roots = [19]>
tile.program "callee" on #basis passes [4] {
^bb0(%out: !tile.buffer<2>):
}
tile.program "main" on #basis passes [4] {
^bb0(%out: !tile.buffer<1>):
  %view = tile.view %out at 0 by [] : !tile.buffer<1> -> !tile.view<rank = 0>
  // expected-error @+1 {{does not match the buffers of its program}}
  tile.call "callee" on %view {limbs = array<i64: 1>} : !tile.view<rank = 0>
}

// -----

func.func @nothing_to_call(%view: !tile.view<rank = 0>) {
  // expected-error @+1 {{needs either a callee or a region}}
  tile.call %view {limbs = array<i64: 1>} : !tile.view<rank = 0>
  return
}

// -----

func.func @no_limbs(%view: !tile.view<rank = 0>) {
  // expected-error @+1 {{needs limbs for each view}}
  tile.call "callee" on %view {limbs = array<i64>} : !tile.view<rank = 0>
  return
}
