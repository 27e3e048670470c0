// Orders the array operations into steps, each of which can be one launch.
//
// Butterflies need the tile of their pass, and a wide mix needs all limbs of a coefficient. Every
// other operation works in any tile. A step takes one shape and runs all that is ready in it, so a
// program alternates between shapes, and whatever lies between two transforms joins one of them.
#ifndef RINGSMITH_COMPILER_TRANSFORMS_TILE_STEPS_H
#define RINGSMITH_COMPILER_TRANSFORMS_TILE_STEPS_H

#include "compiler/Target/Settings.h"
#include "dialects/Tile/Tile.h"

namespace ringsmith {

struct Step {
  tile::ShapeAttr shape;
  /// In program order. Loads are in no step: each is repeated wherever it is used.
  llvm::SmallVector<mlir::Operation *> operations;
};

/// Whether a mix needs a tile of its own. A narrow one is repeated for each target limb, and so is
/// little more than a load.
bool isWide(tile::MixOp mix, const Settings &settings);

std::vector<Step> orderIntoSteps(tile::ProgramOp program, const Settings &settings);

} // namespace ringsmith

#endif
