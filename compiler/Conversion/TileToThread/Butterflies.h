// Emits the arithmetic that needs twiddles, in a thread's registers.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_BUTTERFLIES_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_BUTTERFLIES_H

#include "compiler/Conversion/TileToThread/TwiddleReader.h"

namespace ringsmith {

/// Runs the butterflies of one phase on `values`, in place.
void emitStages(const Thread &thread, TwiddleReader &twiddles, tile::StagesOp stages,
                llvm::MutableArrayRef<Registers> values);

/// The product of pairs of entries, between truncated transforms.
Registers emitPairProduct(const Thread &thread, TwiddleReader &twiddles, tile::MulOp product,
                          const Registers &x, const Registers &y);

/// The words of the thread's limb in a list of constants, from word `first` of that limb on.
Registers readConstant(const Thread &thread, mlir::Value constants, unsigned first = 0);

} // namespace ringsmith

#endif
