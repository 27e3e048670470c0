// Keeps a CPU's memory busy during the phases of a loop that touch no operand. Each of them takes a
// share of the asking for the next turn's first operands.
//
// An operand that is read in order is left to the processor: asking for it as well slows a key
// product. A GPU has other blocks to run meanwhile, and is slower for prefetches.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_PREFETCH_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_PREFETCH_H

#include "compiler/Conversion/TileToThread/Thread.h"

namespace ringsmith {

/// At the end of a loop's turn: asks for what the next one reads first.
void prefetchNextTurn(const Thread &thread, tile::LoopOp loop);

} // namespace ringsmith

#endif
