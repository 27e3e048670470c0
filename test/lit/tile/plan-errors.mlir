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
