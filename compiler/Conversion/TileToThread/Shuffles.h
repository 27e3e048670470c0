// An exchange within a warp, without shared memory.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_SHUFFLES_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_SHUFFLES_H

#include "compiler/Conversion/TileToThread/Thread.h"

namespace ringsmith {

/// Swaps a register bit with a lane bit: two lanes trade the halves in which those bits differ.
void swapWithLaneBit(IntegerBuilder &b, llvm::MutableArrayRef<mlir::Value> bits,
                     unsigned registerBit, unsigned laneBit);

/// The same bits in the layout `to`, which has the same warps as `from`.
Registers exchangeByShuffles(const Thread &thread, Registers bits, tile::LayoutAttr from,
                             tile::LayoutAttr to);

} // namespace ringsmith

#endif
