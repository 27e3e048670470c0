// Decides which bodies share a kernel.
//
// A launch is fastest as one kernel, but the launches of a long program combine a few bodies in
// very many ways, and a kernel for each combination would make code grow with the program. So at
// most two kernels hold a copy of any body. A launch that would need a third copy becomes several
// dispatches, of kernels that exist already.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_KERNELGROUPS_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_KERNELGROUPS_H

#include "compiler/Conversion/TileToThread/Variants.h"

#include <deque>

namespace ringsmith {

/// What one kernel holds.
struct KernelGroup {
  llvm::SetVector<tile::BodyOp> bodies;
  llvm::SmallVector<Variant> variants;
  /// The size of its longest record.
  size_t recordWords = 0;

  /// The words that the records and lists of these instances take.
  size_t wordsFor(llvm::ArrayRef<tile::InstanceOp> instances) const;
  unsigned numberOf(tile::BodyOp body) const { return llvm::find(bodies, body) - bodies.begin(); }
};

class KernelGroups {
public:
  KernelGroups(tile::ProgramOp program, const Variants &variants);

  const KernelGroup &of(tile::InstanceOp instance) const { return *homes.lookup(instance); }

private:
  void assign(tile::LaunchOp launch);
  void assignTogether(llvm::ArrayRef<tile::InstanceOp> instances);
  void adopt(KernelGroup &group, tile::InstanceOp instance);

  const Variants &variants;
  std::deque<KernelGroup> groups;
  llvm::DenseMap<tile::BodyOp, llvm::SmallVector<KernelGroup *>> copies;
  llvm::DenseMap<tile::InstanceOp, KernelGroup *> homes;
};

} // namespace ringsmith

#endif
