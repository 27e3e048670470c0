// Turns a connected group of array operations into a body, and an instance of it.
#ifndef RINGSMITH_COMPILER_TRANSFORMS_TILE_OUTLINE_H
#define RINGSMITH_COMPILER_TRANSFORMS_TILE_OUTLINE_H

#include "dialects/Tile/Tile.h"

namespace ringsmith {

/// The type of the array that an operation computes or stores.
inline tile::ArrayType domainOf(mlir::Operation *op) {
  return tile::arrayOf(tile::writesArray(op) ? op->getOperand(1) : op->getResult(0));
}

class Outliner {
public:
  /// Bodies go before `program`.
  Outliner(mlir::Operation *program, bool isGpu)
      : program(program), isGpu(isGpu), bodies(program->getBlock()->getOps<tile::BodyOp>()) {}

  /// The group must be closed: all arrays come from its own loads and mixes, and go to its own
  /// stores. Groups that do the same share one body, in all programs.
  void outline(llvm::ArrayRef<mlir::Operation *> group, tile::ShapeAttr shape,
               tile::LaunchOp launch, unsigned skipped = 0);

private:
  mlir::Operation *program;
  bool isGpu;
  llvm::SmallVector<tile::BodyOp> bodies;
};

} // namespace ringsmith

#endif
