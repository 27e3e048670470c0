// Fuses a wide mix with the column passes on both sides of it.
//
// If a column is short enough for one thread's registers, a block can take a few columns of every
// limb. It runs the inverse butterflies of the source limbs and stages the results in shared
// memory. The tensor cores then give each thread a whole column of a target limb, on which it runs
// the forward butterflies. Neither the mix's sources nor its results reach global memory.
#ifndef RINGSMITH_COMPILER_TRANSFORMS_TILE_STAGING_H
#define RINGSMITH_COMPILER_TRANSFORMS_TILE_STAGING_H

#include "compiler/Target/Settings.h"
#include "compiler/Transforms/Tile/Launches.h"

namespace ringsmith {

/// If a forward column pass can be the end of a staged mix: that mix, and the maps and narrow mixes
/// that lead from it to the pass. Otherwise nothing.
llvm::SmallVector<mlir::Operation *> findStagedWork(tile::StagesOp stages,
                                                    const Settings &settings);

/// In the launches of the shape `targets`, turns the wide mixes into staged ones and gives them
/// their sources. A group that computed those only for them moves there from its earlier launch.
void stageMixes(std::vector<Launch> &launches, const Settings &settings);

} // namespace ringsmith

#endif
