// Products of polynomials over the integers that need no transform.
#ifndef RINGSMITH_COMPILER_CONVERSION_WIDETOPOLY_KARATSUBA_H
#define RINGSMITH_COMPILER_CONVERSION_WIDETOPOLY_KARATSUBA_H

#include "compiler/Transforms/Wide/Arrays.h"

namespace ringsmith::wide {

/// The schoolbook product: each coefficient is one sum over the shorter factor's coefficients.
mlir::Value schoolbook(ArrayBuilder &b, mlir::Value x, mlir::Value y);

/// Halves the factors `depth` times, or down to one coefficient, and multiplies the 3^depth pairs
/// of pieces by the schoolbook. The result may be wider than the product needs.
mlir::Value karatsuba(ArrayBuilder &b, mlir::Value x, mlir::Value y, unsigned depth);

} // namespace ringsmith::wide

#endif
