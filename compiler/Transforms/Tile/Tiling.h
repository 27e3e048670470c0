// Chooses how many coefficients a thread and a block hold, and derives a body's layouts from that.
#ifndef RINGSMITH_COMPILER_TRANSFORMS_TILE_TILING_H
#define RINGSMITH_COMPILER_TRANSFORMS_TILE_TILING_H

#include "compiler/Target/Settings.h"
#include "dialects/Tile/Tile.h"

namespace ringsmith {

/// The stages that a thread runs between two exchanges.
struct Phase {
  unsigned low, high;
  tile::LayoutAttr layout;
};

struct Tiling {
  /// From the high bits down. Empty for a body without butterflies.
  llvm::SmallVector<Phase> phases;
  /// The layout in which to read and write global memory.
  tile::LayoutAttr memory;
  unsigned registerCap = 0;
  unsigned cluster = 1;
  unsigned repeat = 1;
};

/// A warp's access to global memory in this layout covers runs of 2^result adjacent words.
unsigned runBitsOf(tile::LayoutAttr layout, const Settings &settings);

/// The bodies of one kernel get the same number of threads.
mlir::FailureOr<llvm::DenseMap<tile::BodyOp, Tiling>> chooseTilings(tile::ProgramOp program,
                                                                    const Settings &settings);

} // namespace ringsmith

#endif
