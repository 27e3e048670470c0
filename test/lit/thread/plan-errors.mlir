// RUN: ringsmith-opt "%s" --split-input-file --verify-diagnostics

#basis = #tile.basis<logN = 4, cyclic = false, moduli = [97], roots = [19]>
thread.plan "main" on #basis passes [4] attributes {
    arithmetic = [], constants = array<i64>, mixes = 0, twiddleBytes = 0, workspaceBytes = 0} {
  // expected-error @+1 {{names no kernel}}
  thread.dispatch @kernel grid [1, 1, 1] {
      after = array<i32>, bases = array<i32: -1>, words = array<i64: 0>}
}

// -----

#basis = #tile.basis<logN = 4, cyclic = false, moduli = [97], roots = [19]>
thread.kernel @kernel threads 32 {}
thread.plan "main" on #basis passes [4] attributes {
    arithmetic = [], constants = array<i64>, mixes = 0, twiddleBytes = 0, workspaceBytes = 0} {
  // expected-error @+1 {{needs a grid of three axes, and a base for each word}}
  thread.dispatch @kernel grid [1, 1] {
      after = array<i32>, bases = array<i32: -1>, words = array<i64: 0>}
}

// -----

#basis = #tile.basis<logN = 4, cyclic = false, moduli = [97], roots = [19]>
thread.kernel @kernel threads 32 {}
thread.plan "main" on #basis passes [4] attributes {
    arithmetic = [], constants = array<i64>, mixes = 0, twiddleBytes = 0, workspaceBytes = 0} {
  // expected-error @+1 {{needs a grid of three axes, and a base for each word}}
  thread.dispatch @kernel grid [1, 1, 1] {
      after = array<i32>, bases = array<i32>, words = array<i64: 0>}
}
