// What each kernel holds.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_KERNELGROUPS_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_KERNELGROUPS_H

#include "compiler/Conversion/TileToThread/Variants.h"

#include <map>

namespace ringsmith {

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

  const KernelGroup &of(tile::InstanceOp instance) const {
    return groups.at(variants.bodyOf(instance).getKernelAttr());
  }

private:
  const Variants &variants;
  std::map<llvm::StringRef, KernelGroup> groups;
};

} // namespace ringsmith

#endif
