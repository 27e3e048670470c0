// Each check gives a formula the operands that Arithmetic admits, each under its tightest bound.
// The result must be congruent to the one of plain integers, and within the stated bound.
#ifndef RINGSMITH_TEST_UNIT_CHECKS_H
#define RINGSMITH_TEST_UNIT_CHECKS_H

#include "test/unit/Operands.h"
#include "test/unit/Sweep.h"

namespace ringsmith::test {

using Check = void(const Subject &, Operands &, Sweep &);

/// Bounds are multiples of 1 / kGrain.
constexpr unsigned kGrain = 256;

namespace words {
Check add, subtract, negate, subtractIfPossible, fold, multiplyByConstant, constantOf, encode,
    split, reduceByHalf, dot, accumulate, combine, shift, montgomeryReduced;
} // namespace words

namespace reals {
Check addAndSubtract, fold, multiplyByConstant, encode, dot, combine, reduceSum;
} // namespace reals

} // namespace ringsmith::test

#endif
