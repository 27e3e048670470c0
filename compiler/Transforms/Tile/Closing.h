// Closes groups: all their arrays then come from their own loads, and go to their own stores.
#ifndef RINGSMITH_COMPILER_TRANSFORMS_TILE_CLOSING_H
#define RINGSMITH_COMPILER_TRANSFORMS_TILE_CLOSING_H

#include "compiler/Transforms/Tile/Launches.h"

namespace ringsmith {

/// Gives each group its own loads, and stores what other groups need. It removes the groups and
/// launches of which nothing is then left.
void closeGroups(tile::ProgramOp program, std::vector<Launch> &launches);

} // namespace ringsmith

#endif
