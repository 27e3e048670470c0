// What the passes that use shared memory need to know of a body, and how they reserve some.
#ifndef RINGSMITH_COMPILER_TRANSFORMS_TILE_SHAREDMEMORY_H
#define RINGSMITH_COMPILER_TRANSFORMS_TILE_SHAREDMEMORY_H

#include "compiler/Support/Program.h"
#include "compiler/Support/SharedLayout.h"
#include "compiler/Target/Device.h"

namespace ringsmith {

/// Over all instances of a body.
struct BodyUse {
  llvm::SetVector<modarith::ArithmeticAttr> arithmetics;
  int64_t maxPolynomials = 0;
  /// The limbs of all polynomials in its largest launch.
  int64_t maxLaunchLimbs = 0;
  unsigned maxLimbs = 0, maxWordBytes = 0;
};

/// The limbs of all polynomials that a launch works on.
int64_t limbsOf(tile::LaunchOp launch);

llvm::MapVector<tile::BodyOp, BodyUse> usesOfBodies(tile::ProgramOp program);

/// How often the body's largest launch fills the device, if each thread has this many registers.
int64_t wavesOf(tile::BodyOp body, const BodyUse &use, const Device &device, unsigned registers);

/// Whether a launch of the body can have more threads than the device holds at once. A smaller
/// launch waits on the latency of its work, and not on memory.
bool takesWaves(tile::BodyOp body, const BodyUse &use, const Device &device);

/// What the body can still take before fewer of its blocks fit a multiprocessor than its registers
/// allow.
int64_t spareSharedBytes(tile::BodyOp body, const Device &device);

/// A new buffer, after the body's others. It starts at the first bank: a copy to any other place
/// takes twice as long.
mlir::Value reserveShared(tile::BodyOp body, int64_t bytes);

} // namespace ringsmith

#endif
