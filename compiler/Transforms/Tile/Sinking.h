// Moves work to the later launch that needs its results, which are then never stored. In key
// switching this holds back the key products of the data primes until ModDown has converted those
// of the special primes.
#ifndef RINGSMITH_COMPILER_TRANSFORMS_TILE_SINKING_H
#define RINGSMITH_COMPILER_TRANSFORMS_TILE_SINKING_H

#include "compiler/Target/Device.h"
#include "compiler/Transforms/Tile/Launches.h"

namespace ringsmith {

struct SunkGroup {
  Group operations;
  /// An operation of the launch that it has left, if any stays there.
  mlir::Operation *staying;
};

/// Moves each group whose results only one later group needs into that group, if their tiles have
/// one shape.
llvm::SmallVector<SunkGroup> sinkGroups(tile::ProgramOp program, std::vector<Launch> &launches,
                                        const Device &device);

/// A launch of long rows has few blocks, and ends with its slowest. So if the first limbs of a sunk
/// group are in wider words than its others, they go back to multiprocessors that the earlier
/// launch leaves idle. The groups must be closed, and are so again afterwards.
void returnSlowLimbs(tile::ProgramOp program, std::vector<Launch> &launches,
                     llvm::ArrayRef<SunkGroup> sunk, const Device &device);

} // namespace ringsmith

#endif
