// What a launch does and what that should cost, for `inspect` and for the tuner's pruning.
#ifndef RINGSMITH_COMPILER_DISTRIBUTE_FACTS_H
#define RINGSMITH_COMPILER_DISTRIBUTE_FACTS_H

#include "compiler/Distribute/Variants.h"
#include "compiler/Settings/Settings.h"

namespace ringsmith {

/// The entries become those of the launch in the bundle's description.
mlir::DictionaryAttr factsOf(llvm::ArrayRef<tile::InstanceOp> instances, const Variants &variants,
                             tile::BasisAttr basis, const Settings &settings);

} // namespace ringsmith

#endif
