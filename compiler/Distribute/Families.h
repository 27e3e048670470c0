// Decides which bodies share a kernel.
//
// A launch is fastest as one kernel, but the launches of a long program combine a few bodies in
// very many ways. So a body is copied into at most two kernels, and a launch that would need a
// third is spread over the kernels that there are. Code then grows with the bodies, not with the
// launches.
#ifndef RINGSMITH_COMPILER_DISTRIBUTE_FAMILIES_H
#define RINGSMITH_COMPILER_DISTRIBUTE_FAMILIES_H

#include "compiler/Distribute/Variants.h"

#include <deque>

namespace ringsmith {

/// What one kernel holds.
struct Family {
  llvm::SetVector<tile::BodyOp> bodies;
  llvm::SmallVector<Variant> variants;
  /// The size of its longest record.
  size_t recordWords = 0;

  unsigned numberOf(tile::BodyOp body) const { return llvm::find(bodies, body) - bodies.begin(); }
};

class Families {
public:
  Families(mlir::func::FuncOp main, const Variants &variants);

  const Family &of(tile::InstanceOp instance) const { return *homes.lookup(instance); }

private:
  void assign(tile::LaunchOp launch);
  void adopt(Family &family, tile::InstanceOp instance);

  const Variants &variants;
  std::deque<Family> families;
  llvm::DenseMap<tile::BodyOp, llvm::SmallVector<Family *>> copies;
  llvm::DenseMap<tile::InstanceOp, Family *> homes;
};

} // namespace ringsmith

#endif
