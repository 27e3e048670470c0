// The passes that Passes.td declares.
#ifndef RINGSMITH_COMPILER_TRANSFORMS_POLY_PASSES_H
#define RINGSMITH_COMPILER_TRANSFORMS_POLY_PASSES_H

#include "compiler/Support/Pass.h"

namespace ringsmith {

#define GEN_PASS_DECL
#include "compiler/Transforms/Poly/Passes.h.inc"

} // namespace ringsmith

#endif
