// Writes a bundle, in the format of runtime/include/ringsmith_format.h.
#ifndef RINGSMITH_COMPILER_BACKEND_BUNDLE_H
#define RINGSMITH_COMPILER_BACKEND_BUNDLE_H

#include "compiler/Settings/Settings.h"

#include "mlir/IR/BuiltinOps.h"

#include <map>

namespace ringsmith {

/// What `inspect` shows of a module from Stage::Threads on.
llvm::json::Object describeProgram(mlir::ModuleOp module, const Settings &settings);

/// The size of the workspace of a module whose buffers are planned.
/// The shape of the array of words that holds polynomials or integers.
llvm::SmallVector<int64_t> operandShapeOf(mlir::Type type);

uint64_t workspaceBytesOf(mlir::ModuleOp module, const Settings &settings);

class BundleWriter {
public:
  /// Takes the plan of a module at Stage::Kernels.
  BundleWriter(mlir::ModuleOp module, const Settings &settings);

  void setSection(unsigned kind, llvm::StringRef bytes) { sections[kind] = bytes.str(); }
  std::string finish() const;

private:
  template <typename Record>
  uint32_t append(unsigned kind, const Record &record);
  void addOperands(mlir::ModuleOp module, const Settings &settings);
  llvm::StringMap<uint32_t> addKernels(mlir::ModuleOp module, const Settings &settings);
  uint32_t addLaunches(mlir::ModuleOp module, const llvm::StringMap<uint32_t> &kernels);

  std::map<unsigned, std::string> sections;
};

} // namespace ringsmith

#endif
