// How ringsmith-compile reports errors and warnings: as text for people, or as JSON for a program.
#ifndef RINGSMITH_COMPILER_TOOLS_MESSAGES_H
#define RINGSMITH_COMPILER_TOOLS_MESSAGES_H

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/Error.h"

namespace ringsmith {

/// The diagnostic as an error that keeps its place in the source, or the schedule's keys.
llvm::Error errorOf(mlir::Diagnostic &diagnostic);

/// Writes one line to standard error. `severity` is "error" or "warning".
void report(llvm::StringRef severity, llvm::Error error);

} // namespace ringsmith

#endif
