// The order of the passes, and the states of the IR between them that tools can name.
#ifndef RINGSMITH_COMPILER_PASSES_PIPELINE_H
#define RINGSMITH_COMPILER_PASSES_PIPELINE_H

#include "compiler/Passes/Passes.h"

namespace ringsmith {

enum class Stage : uint8_t {
  Source,
  Poly,    // a checked program
  Tile,    // bodies with layouts, and launches with buffers
  Threads, // the machine arithmetic of one thread
  Kernels, // the same for a GPU, and a loop over threads for the host
  LLVM,
};

void registerDialects(mlir::DialectRegistry &registry);

/// Makes each pass available by its name. `settings` is called when one runs.
void registerPasses(const std::function<const Settings &()> &settings);

/// Runs the passes that lead from one stage to a later one.
mlir::LogicalResult lower(mlir::ModuleOp module, const Settings &settings, Stage from, Stage to);

} // namespace ringsmith

#endif
