// Emits one variant of a body as the code of a thread.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_BODY_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_BODY_H

#include "compiler/Conversion/TileToThread/Twiddles.h"

namespace ringsmith {

/// `thread` has its record, id and limb. Returns the bytes of shared memory that the code needs.
int64_t emitBody(Thread &thread, Twiddles &twiddles);

/// What a kernel of staged mixes does for the operations that reach its shared memory.
struct StagingAccess {
  llvm::function_ref<void(const Thread &, tile::DepositOp, const Registers &)> deposit;
  llvm::function_ref<Registers(const Thread &, tile::StagedMixOp)> mix;
};

/// Emits a body of a staged mix, for a thread that is at its tile, limb and polynomial.
void emitStagedBody(Thread &thread, Twiddles &twiddles, StagingAccess staging);

} // namespace ringsmith

#endif
