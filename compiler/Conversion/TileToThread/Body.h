// Emits one variant of a body as the code of a thread.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_BODY_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_BODY_H

#include "compiler/Conversion/TileToThread/Twiddles.h"

namespace ringsmith {

/// `thread` has its record, id and limb. Returns the bytes of shared memory that the code needs.
int64_t emitBody(Thread &thread, Twiddles &twiddles);

} // namespace ringsmith

#endif
