// Writes a bundle, in the format of runtime/include/ringsmith_format.h.
#ifndef RINGSMITH_COMPILER_BACKEND_BUNDLE_H
#define RINGSMITH_COMPILER_BACKEND_BUNDLE_H

#include "compiler/Target/Settings.h"
#include "dialects/Thread/Thread.h"

#include <map>

namespace ringsmith {

class BundleWriter {
public:
  /// Takes the plan and the kernels of a module that has yet to be lowered to LLVM.
  BundleWriter(mlir::ModuleOp module, const Settings &settings);

  void setSection(unsigned kind, llvm::StringRef bytes) { sections[kind] = bytes.str(); }
  std::string finish() const;

private:
  template <typename Record>
  uint32_t append(unsigned kind, const Record &record);
  void addOperands(thread::PlanOp plan, const Settings &settings);
  llvm::StringMap<uint32_t> addKernels(mlir::ModuleOp module, const Settings &settings);
  uint32_t addLaunches(thread::PlanOp plan, const llvm::StringMap<uint32_t> &kernels);

  std::map<unsigned, std::string> sections;
};

} // namespace ringsmith

#endif
