// The order of the passes, and the states of the IR between them that tools can name.
#ifndef RINGSMITH_COMPILER_PIPELINES_PIPELINE_H
#define RINGSMITH_COMPILER_PIPELINES_PIPELINE_H

#include "compiler/Support/Pass.h"

namespace ringsmith {

enum class Stage : uint8_t {
  Source,
  Poly,    // a checked program
  Tile,    // bodies with layouts, and launches with buffers
  Threads, // the machine arithmetic of one thread
  Kernels, // unchanged for a GPU, and in loops over threads for the host
  LLVM,
};

void registerDialects(mlir::DialectRegistry &registry);

/// Makes each pass available by its flag, and the passes before it as --passes-before=FLAG.
void registerPasses(const ModulePass::SettingsSource &settings);

/// Runs the passes that lead from one stage to a later one.
mlir::LogicalResult lower(mlir::ModuleOp module, const Settings &settings, Stage from, Stage to);

} // namespace ringsmith

#endif
