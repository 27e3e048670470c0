// What a launch does and what that should cost, for `inspect`, profilers and the tuner.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_FACTS_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_FACTS_H

#include "compiler/Conversion/TileToThread/Variants.h"
#include "compiler/Target/Settings.h"

namespace ringsmith {

thread::FactsAttr factsOf(llvm::ArrayRef<tile::InstanceOp> instances, const Variants &variants,
                          tile::BasisAttr basis, const Settings &settings);

} // namespace ringsmith

#endif
