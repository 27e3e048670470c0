// A body's size is limited, for the sake of registers, compile time and the launch's arguments.
#ifndef RINGSMITH_COMPILER_TRANSFORMS_TILE_BUDGET_H
#define RINGSMITH_COMPILER_TRANSFORMS_TILE_BUDGET_H

#include "dialects/Tile/Tile.h"

namespace ringsmith {

class Budget {
public:
  /// For a body with some or all of these operations.
  explicit Budget(llvm::ArrayRef<mlir::Operation *> group);

  static bool holds(llvm::ArrayRef<mlir::Operation *> group);

  /// Adds an operation, and says whether the body is still within the budget.
  bool spend(mlir::Operation *op);
  /// Starts the next body.
  void renew();

private:
  unsigned maxSize, size = 0, words = 0;
  llvm::DenseSet<mlir::Operation *> members;
};

} // namespace ringsmith

#endif
