// Orders the array operations into steps, each of which can be one launch.
//
// Butterflies need the tile of their pass, and a wide mix needs all limbs of a coefficient. Every
// other operation works in any tile. A step takes one shape and runs all that is ready in it, so a
// program alternates between shapes, and whatever lies between two transforms joins one of them.
#ifndef RINGSMITH_COMPILER_PASSES_STEPS_H
#define RINGSMITH_COMPILER_PASSES_STEPS_H

#include "compiler/Settings/Settings.h"

#include "mlir/IR/BuiltinOps.h"

namespace ringsmith {

struct Step {
  /// As in tile.body.
  int shape;
  /// In program order. Loads are in no step: each is repeated wherever it is used.
  llvm::SmallVector<mlir::Operation *> operations;
};

std::vector<Step> orderIntoSteps(mlir::ModuleOp module, const Settings &settings);

} // namespace ringsmith

#endif
