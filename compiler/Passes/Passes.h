// The passes, in the order in which they run. Each is a function on the module, in the file of its
// name; Pipeline.cpp wraps them for MLIR's pass manager.
#ifndef RINGSMITH_COMPILER_PASSES_PASSES_H
#define RINGSMITH_COMPILER_PASSES_PASSES_H

#include "compiler/Settings/Settings.h"

#include "mlir/IR/BuiltinOps.h"

namespace ringsmith {

using PassFunction = mlir::LogicalResult(mlir::ModuleOp, const Settings &);

PassFunction checkProgram;
PassFunction separateParts;
PassFunction placeTransforms;
PassFunction splitTransforms;
PassFunction foldConstants;
PassFunction truncateTransforms;
PassFunction selectArithmetic;
PassFunction fuse;
PassFunction assignLayouts;
PassFunction planBuffers;
PassFunction distribute;
PassFunction mergeProducts;
PassFunction placeCorrections;
PassFunction lowerArithmetic;
PassFunction trimProducts;
PassFunction serializeThreads;
PassFunction shortenLifetimes;
PassFunction vectorizeThreads;
PassFunction lowerToLLVM;

} // namespace ringsmith

#endif
