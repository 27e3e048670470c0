// What the passes that use shared memory need to know of a body, and how they reserve some.
#ifndef RINGSMITH_COMPILER_TRANSFORMS_TILE_SHAREDMEMORY_H
#define RINGSMITH_COMPILER_TRANSFORMS_TILE_SHAREDMEMORY_H

#include "compiler/Support/Program.h"
#include "compiler/Support/SharedLayout.h"

namespace ringsmith {

/// Over all instances of a body.
struct BodyUse {
  llvm::SetVector<modarith::ArithmeticAttr> arithmetics;
  int64_t maxPolynomials = 0;
};

llvm::MapVector<tile::BodyOp, BodyUse> usesOfBodies(tile::ProgramOp program);

/// A new buffer, after the body's others.
mlir::Value reserveShared(tile::BodyOp body, int64_t bytes);

} // namespace ringsmith

#endif
