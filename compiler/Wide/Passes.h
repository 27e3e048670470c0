// The passes on arrays of integers, in the order in which they run. They leave a program of poly
// operations and routines, and do nothing to one without integers.
#ifndef RINGSMITH_COMPILER_WIDE_PASSES_H
#define RINGSMITH_COMPILER_WIDE_PASSES_H

#include "compiler/Passes/Passes.h"

namespace ringsmith {

PassFunction splitLongIntegers;
PassFunction expandProducts;
PassFunction formRoutines;

/// On the module: the number of products of polynomials over the integers.
constexpr llvm::StringLiteral kProducts = "wide.products";

} // namespace ringsmith

#endif
