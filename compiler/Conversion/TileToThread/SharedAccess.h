// A GPU thread's accesses to the fragments in its block's shared memory.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_SHAREDACCESS_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_SHAREDACCESS_H

#include "compiler/Conversion/TileToThread/Thread.h"

namespace ringsmith {

/// The words are packed.
void emitPut(const Thread &thread, const ExchangeArea &area, tile::PutOp put,
             const Registers &words);
Registers emitGet(const Thread &thread, const ExchangeArea &area, tile::GetOp get);

mlir::Value isLastTurn(const Thread &thread, tile::LoopOp loop);
void emitFetch(const Thread &thread, tile::FetchOp fetch);
Registers emitReceive(const Thread &thread, tile::ReceiveOp receive);

} // namespace ringsmith

#endif
