// The kinds of code that the compiler can emit.
#ifndef RINGSMITH_COMPILER_TARGET_TARGET_H
#define RINGSMITH_COMPILER_TARGET_TARGET_H

#include "runtime/include/ringsmith_format.h"

#include "llvm/Support/Error.h"

namespace ringsmith {

struct Target {
  std::string name;
  /// The backend, architecture and PTX version, as a bundle states them.
  unsigned backend = RS_BACKEND_CPU;
  unsigned architecture = 0;
  unsigned ptxVersion = 0;
  /// The same, as LLVM calls them.
  std::string triple;
  std::string processor;
  std::string features;

  /// The compute capabilities that code can be made for, in order.
  static llvm::SmallVector<unsigned> gpuArchitectures();
  static llvm::Expected<Target> named(llvm::StringRef name);

  bool isCuda() const { return backend == RS_BACKEND_CUDA; }
  bool isEmulator() const { return backend == RS_BACKEND_EMULATOR; }
  bool hasFma() const { return isCuda() || architecture != RS_ISA_X86_64; }
};

} // namespace ringsmith

#endif
