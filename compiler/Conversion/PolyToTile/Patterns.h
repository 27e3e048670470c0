// What the lowering of poly recognises among several operations.
#ifndef RINGSMITH_COMPILER_CONVERSION_POLYTOTILE_PATTERNS_H
#define RINGSMITH_COMPILER_CONVERSION_POLYTOTILE_PATTERNS_H

#include "dialects/Poly/Poly.h"

namespace ringsmith {

/// sum(ntt(raise_digits(intt(evaluations))) factors) along the digits, under the first moduli of
/// `evaluations` itself, where nothing but such sums sees the digits.
struct DigitProduct {
  poly::RaiseDigitsOp raise;
  mlir::Value evaluations, factors;

  static std::optional<DigitProduct> match(poly::SumOp sum);
};

} // namespace ringsmith

#endif
