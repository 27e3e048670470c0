// RUN: ringsmith-opt "%s" --split-input-file --verify-diagnostics

// expected-error @+1 {{a layout must place each bit of the index once}}
#bad = #tile.layout<registers = [0, 1], threads = [1], blocks = [2]>

// -----

// expected-error @+1 {{a layout must place each bit of the index once}}
#bad = #tile.layout<registers = [0], threads = [1], blocks = [3]>

// -----

// expected-error @+1 {{a layout must place each bit of the index once}}
#bad = #tile.layout<registers = [-1], threads = [0], blocks = [1]>

// -----

// expected-error @+1 {{the lists of a matrix do not agree in length}}
#bad = #tile.matrix<sourceModulus = 0, sourceCount = 2, factors = [], offsets = [], correctionModulus = 0, weights = [], entries = [1], biases = [0]>

// -----

// expected-error @+1 {{the lists of a matrix do not agree in length}}
#bad = #tile.matrix<sourceModulus = 0, sourceCount = 2, factors = [1], offsets = [1], correctionModulus = 0, weights = [], entries = [1, 2], biases = [0]>

// -----

// expected-error @+1 {{the lists of a matrix do not agree in length}}
#bad = #tile.matrix<sourceModulus = 0, sourceCount = 2, factors = [1, 1], offsets = [], correctionModulus = 0, weights = [], entries = [1, 2], biases = [0]>

// -----

// expected-error @+1 {{the lists of a matrix do not agree in length}}
#bad = #tile.matrix<sourceModulus = 0, sourceCount = 2, factors = [], offsets = [], correctionModulus = 0, weights = [1, 1], entries = [1, 2, 3], biases = [0]>
