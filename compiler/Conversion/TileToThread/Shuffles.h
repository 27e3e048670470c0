// An exchange within a warp, without shared memory.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_SHUFFLES_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_SHUFFLES_H

#include "compiler/Conversion/TileToThread/Thread.h"

namespace ringsmith {

/// The same bits in the layout `to`, which has the same warps as `from`.
Registers exchangeByShuffles(const Thread &thread, Registers bits, tile::LayoutAttr from,
                             tile::LayoutAttr to);

} // namespace ringsmith

#endif
