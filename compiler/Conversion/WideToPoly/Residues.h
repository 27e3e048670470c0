// Products of polynomials over the integers, by transforms modulo primes that the compiler picks.
#ifndef RINGSMITH_COMPILER_CONVERSION_WIDETOPOLY_RESIDUES_H
#define RINGSMITH_COMPILER_CONVERSION_WIDETOPOLY_RESIDUES_H

#include "compiler/Target/Settings.h"
#include "compiler/Transforms/Wide/Arrays.h"

namespace ringsmith::wide {

/// Replaces the products, and the sums of them, by poly operations between a CRT and its inverse.
/// Each product has at most n coefficients, and a negacyclic one exactly n.
mlir::LogicalResult multiplyByTransforms(llvm::ArrayRef<ConvolveOp> products, int64_t n,
                                         const Settings &settings);

} // namespace ringsmith::wide

#endif
