// From the LLVM dialect to the code in a bundle.
#ifndef RINGSMITH_COMPILER_BACKEND_MACHINECODE_H
#define RINGSMITH_COMPILER_BACKEND_MACHINECODE_H

#include "compiler/Target/Settings.h"

#include "mlir/IR/BuiltinOps.h"

namespace ringsmith {

llvm::Expected<std::string> emitLLVM(mlir::ModuleOp module, const Settings &settings);

/// PTX for a GPU, and otherwise a shared object.
llvm::Expected<std::string> emitCode(mlir::ModuleOp module, const Settings &settings);

} // namespace ringsmith

#endif
