// Emits the butterflies of one phase, in a thread's registers.
#ifndef RINGSMITH_COMPILER_DISTRIBUTE_BUTTERFLIES_H
#define RINGSMITH_COMPILER_DISTRIBUTE_BUTTERFLIES_H

#include "compiler/Distribute/Twiddles.h"

namespace ringsmith {

/// Transforms `values` in place.
void emitStages(const Thread &thread, Twiddles &twiddles, tile::StagesOp stages,
                llvm::MutableArrayRef<Registers> values);

/// The words of the thread's limb in a list of constants, from word `first` of that limb on.
Registers readConstant(const Thread &thread, mlir::Value constants, unsigned first = 0);

} // namespace ringsmith

#endif
