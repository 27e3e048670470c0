// The passes that Passes.td declares.
#ifndef RINGSMITH_COMPILER_TRANSFORMS_THREAD_PASSES_H
#define RINGSMITH_COMPILER_TRANSFORMS_THREAD_PASSES_H

#include "compiler/Support/Pass.h"

namespace ringsmith {

#define GEN_PASS_DECL
#include "compiler/Transforms/Thread/Passes.h.inc"

} // namespace ringsmith

#endif
