// Creates the kernels of a module, each under a name of its own.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_KERNELS_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_KERNELS_H

#include "compiler/Support/Integers.h"
#include "compiler/Support/Program.h"

namespace ringsmith {

class Kernels {
public:
  /// Kernels go before the program.
  explicit Kernels(tile::ProgramOp program) : b(program.getLoc(), program) {}

  /// An empty kernel. The second with the same name gets the suffix _2, and so on.
  thread::KernelOp create(llvm::StringRef name, unsigned threads) {
    unsigned count = ++counts[name];
    std::string unique = count == 1 ? name.str() : (name + "_" + llvm::Twine(count)).str();
    return thread::KernelOp::create(b, unique, threads);
  }

  static IntegerBuilder builderIn(thread::KernelOp kernel) {
    return {kernel.getLoc(), kernel.getBody()->getTerminator()};
  }

private:
  mlir::ImplicitLocOpBuilder b;
  llvm::StringMap<unsigned> counts;
};

} // namespace ringsmith

#endif
