// The passes that Passes.td declares.
#ifndef RINGSMITH_COMPILER_TRANSFORMS_WIDE_PASSES_H
#define RINGSMITH_COMPILER_TRANSFORMS_WIDE_PASSES_H

#include "compiler/Support/Pass.h"

namespace ringsmith {

#define GEN_PASS_DECL
#include "compiler/Transforms/Wide/Passes.h.inc"

} // namespace ringsmith

#endif
