#ifndef RINGSMITH_COMPILER_DISTRIBUTE_KERNEL_H
#define RINGSMITH_COMPILER_DISTRIBUTE_KERNEL_H

#include "compiler/Support/Integers.h"
#include "compiler/Support/Program.h"

namespace ringsmith {

/// Creates an empty kernel, and moves the builder into it.
inline mlir::func::FuncOp startKernel(IntegerBuilder &b, llvm::StringRef name, unsigned threads) {
  auto kernel = mlir::func::FuncOp::create(b, name, b.getFunctionType({}, {}));
  setInteger(kernel, kThreads, threads);

  b.setInsertionPointToStart(kernel.addEntryBlock());
  b.setInsertionPoint(mlir::func::ReturnOp::create(b));
  return kernel;
}

} // namespace ringsmith

#endif
