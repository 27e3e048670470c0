#ifndef RINGSMITH_COMPILER_SUPPORT_REWRITE_H
#define RINGSMITH_COMPILER_SUPPORT_REWRITE_H

#include "mlir/IR/PatternMatch.h"

namespace ringsmith {

/// Merges common subexpressions, and removes dead code.
void simplify(mlir::Operation *root);

/// Applies patterns and folds from the top down, to code without common subexpressions.
void rewrite(mlir::Operation *root, mlir::RewritePatternSet &&patterns);

} // namespace ringsmith

#endif
