// The emulator's twin of asynchronous copies. A copy reads global memory as early as it could, and
// its words arrive as late as they could. Meanwhile its target holds zeros.
#ifndef RINGSMITH_COMPILER_TRANSFORMS_THREAD_EMULATEDCOPIES_H
#define RINGSMITH_COMPILER_TRANSFORMS_THREAD_EMULATEDCOPIES_H

#include "dialects/Thread/Thread.h"

namespace ringsmith {

/// Replaces a kernel's copies and their waits. It uses scratch memory from `start` on, and returns
/// the end of that.
int64_t emulateCopies(thread::KernelOp kernel, int64_t start);

} // namespace ringsmith

#endif
