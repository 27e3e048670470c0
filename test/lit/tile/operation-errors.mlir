// RUN: ringsmith-opt "%s" --split-input-file --verify-diagnostics

!buffer = !tile.buffer<2>
!plain = !tile.view<rank = 0>
func.func @extra_stride(%b: !buffer) {
  // expected-error @+1 {{needs one stride for each axis}}
  %0 = tile.view %b at 0 by [1] : !buffer -> !plain
  return
}

// -----

!buffer = !tile.buffer<2>
!permuted = !tile.view<rank = 0, evaluations = true>
func.func @missing_element(%b: !buffer) {
  // expected-error @+1 {{has an element exactly if it is permuted}}
  %0 = tile.view %b at 0 by [] : !buffer -> !permuted
  return
}

// -----

!buffer = !tile.buffer<2>
!lazy = !tile.view<rank = 0, lazy = true>
func.func @missing_channel(%b: !buffer) {
  // expected-error @+1 {{has a channel exactly if it is lazy}}
  %0 = tile.view %b at 0 by [] : !buffer -> !lazy
  return
}

// -----

!buffer = !tile.buffer<2>
!plain = !tile.view<rank = 0>
func.func @offset_at_the_end(%b: !buffer) {
  // expected-error @+1 {{starts outside its buffer}}
  %0 = tile.view %b at 2 by [] : !buffer -> !plain
  return
}

// -----

!permuted = !tile.view<rank = 0, evaluations = true>
!array = !tile.array<[], modulus 0, limbs 2>
func.func @permuted_store(%v: !permuted, %x: !array) {
  // expected-error @+1 {{cannot write through an automorphism}}
  tile.store %v, %x : (!permuted, !array) -> ()
  return
}

// -----

!lazy = !tile.view<rank = 0, lazy = true>
!array = !tile.array<[], modulus 0, limbs 2>
!matrix = !tile.matrix<sources = 2, bits = 30>
func.func @lazy_mix(%v: !lazy, %m: !matrix) {
  // expected-error @+1 {{needs reduced residues in their own order}}
  %0 = tile.mix %v, %m : (!lazy, !matrix) -> !array
  return
}

// -----

!permuted = !tile.view<rank = 0, evaluations = true>
!array = !tile.array<[], modulus 0, limbs 2>
!matrix = !tile.matrix<sources = 2, bits = 30>
func.func @permuted_mix(%v: !permuted, %m: !matrix) {
  // expected-error @+1 {{needs reduced residues in their own order}}
  %0 = tile.mix %v, %m : (!permuted, !matrix) -> !array
  return
}

// -----

!array = !tile.array<[], modulus 0, limbs 2>
func.func @no_stages(%x: !array) {
  // expected-error @+1 {{needs at least one bit}}
  %0 = tile.stages 2 to 2 of %x : !array -> !array
  return
}

// -----

!array = !tile.array<[], modulus 0, limbs 2>
!batch = !tile.array<[3], modulus 0, limbs 2>
func.func @stages_change_type(%x: !array) {
  // expected-error @+1 {{needs values and results of one type}}
  %0 = tile.stages 0 to 2 of %x : !array -> !batch
  return
}

// -----

!array = !tile.array<[], modulus 0, limbs 2>
func.func @forward_factors(%x: !array, %f: !tile.final_factors) {
  // expected-error @+1 {{takes factors only when inverse, and then for every value}}
  %0 = tile.stages 0 to 2 of %x times %f : !array -> !array
  return
}

// -----

!array = !tile.array<[], modulus 0, limbs 2>
func.func @too_few_factors(%x: !array, %f: !tile.final_factors) {
  // expected-error @+1 {{takes factors only when inverse, and then for every value}}
  %0:2 = tile.stages inverse 0 to 2 of %x, %x times %f : !array, !array -> !array, !array
  return
}

// -----

!low = !tile.fragment<#tile.layout<registers = [0, 1], threads = [2], blocks = [3]>>
func.func @butterfly_across_threads(%x: !low) {
  // expected-error @+1 {{needs bit 2 in registers}}
  %0 = tile.stages 1 to 3 of %x : !low -> !low
  return
}

// -----

!batch = !tile.array<[3], modulus 0, limbs 2>
func.func @sum_keeps_the_axis(%x: !batch) {
  // expected-error @+1 {{must drop the last leading axis and keep the rest}}
  %0 = tile.sum %x : (!batch) -> !batch
  return
}

// -----

!array = !tile.array<[], modulus 0, limbs 2>
func.func @sum_without_an_axis(%x: !array) {
  // expected-error @+1 {{must drop the last leading axis and keep the rest}}
  %0 = tile.sum %x : (!array) -> !array
  return
}

// -----

!low = !tile.fragment<#tile.layout<registers = [0, 1], threads = [2], blocks = [3]>>
!moved = !tile.fragment<#tile.layout<registers = [0, 1], threads = [3], blocks = [2]>>
func.func @term_in_another_layout(%n: i32, %x: !low) {
  %0 = tile.loop %n {
    // expected-error @+1 {{must match the sums of its loop}}
    tile.yield %x : !low
  } : !moved
  return
}

// -----

!low = !tile.fragment<#tile.layout<registers = [0, 1], threads = [2], blocks = [3]>>
!moved = !tile.fragment<#tile.layout<registers = [0, 1], threads = [3], blocks = [2]>>
func.func @exchange_across_blocks(%x: !low) {
  // expected-error @+1 {{needs two layouts with the same blocks and as many threads}}
  %0 = tile.exchange %x : (!low) -> !moved
  return
}

// -----

!low = !tile.fragment<#tile.layout<registers = [0, 1], threads = [2], blocks = [3]>>
!busy = !tile.fragment<#tile.layout<registers = [0], threads = [1, 2], blocks = [3]>>
func.func @exchange_adds_threads(%x: !low) {
  // expected-error @+1 {{needs two layouts with the same blocks and as many threads}}
  %0 = tile.exchange %x : (!low) -> !busy
  return
}

// -----

!low = !tile.fragment<#tile.layout<registers = [0, 1], threads = [2], blocks = [3]>>
func.func @exchange_without_a_layout(%x: !low) {
  // expected-error @+1 {{needs two layouts with the same blocks and as many threads}}
  %0 = tile.exchange %x : (!low) -> !tile.fragment
  return
}

// -----

func.func @short_mma(%x: i32) {
  // expected-error @+1 {{takes seven or ten words and gives four}}
  %0 = thread.mma %x, %x : (i32, i32) -> i32
  return
}
