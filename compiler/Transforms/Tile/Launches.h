// What fusion decides, before it is written as bodies and launches.
#ifndef RINGSMITH_COMPILER_TRANSFORMS_TILE_LAUNCHES_H
#define RINGSMITH_COMPILER_TRANSFORMS_TILE_LAUNCHES_H

#include "dialects/Tile/Tile.h"

#include "llvm/ADT/MapVector.h"

namespace ringsmith {

/// Connected operations on arrays, in program order. They become one instance of a body.
using Group = llvm::SmallVector<mlir::Operation *>;

struct Launch {
  tile::ShapeAttr shape;
  llvm::SmallVector<Group> groups;
  /// In a launch of staged mixes, the groups that compute their sources.
  llvm::SmallVector<Group> sources = {};
  /// The leading limbs that a group leaves to others, by the group's last operation.
  llvm::MapVector<mlir::Operation *, unsigned> skipped = {};
};

} // namespace ringsmith

#endif
