// Keeps a CPU's memory busy while it computes. Its own prefetcher loses a stream at the end of each
// page, and rests during the phases that touch no operand. Short runs of threads pass through the
// last phases in turn, so each of those takes a share of the asking.
//
// A GPU has other blocks to run meanwhile, and is slower for prefetches.
#ifndef RINGSMITH_COMPILER_DISTRIBUTE_PREFETCH_H
#define RINGSMITH_COMPILER_DISTRIBUTE_PREFETCH_H

#include "compiler/Distribute/Thread.h"

namespace ringsmith {

/// Before an access: asks for the words of the next run of threads.
void prefetchLaterThreads(const Thread &thread, mlir::Value view, mlir::Value limb,
                          tile::LayoutAttr layout);

/// At the end of a loop's turn: asks for what the next one reads first.
void prefetchNextTurn(const Thread &thread, tile::LoopOp loop);

} // namespace ringsmith

#endif
