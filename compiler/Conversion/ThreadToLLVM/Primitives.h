// What a thread's primitive operations are in the LLVM dialect, on a GPU and on the host.
#ifndef RINGSMITH_COMPILER_CONVERSION_THREADTOLLVM_PRIMITIVES_H
#define RINGSMITH_COMPILER_CONVERSION_THREADTOLLVM_PRIMITIVES_H

#include "compiler/Support/Integers.h"
#include "compiler/Support/Program.h"
#include "compiler/Target/Settings.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace ringsmith {

class Primitives {
public:
  virtual ~Primitives() = default;

  static std::unique_ptr<Primitives> forCuda(mlir::ModuleOp module, const Settings &settings);
  static std::unique_ptr<Primitives> forHost(const Settings &settings);

  /// Declares the function of the kernel whose operations come next. Its first parameter points to
  /// the arguments.
  virtual mlir::LLVM::LLVMFuncOp declare(IntegerBuilder &b, thread::KernelOp kernel) = 0;
  virtual unsigned constantAddressSpace() const { return 0; }
  /// The pointer through which to make an access. `parameters` are those of the kernel's function.
  virtual mlir::Value pointer(IntegerBuilder &b, mlir::ValueRange parameters, thread::Space space,
                              mlir::Value address, int64_t offset, unsigned bytes, bool writes) = 0;
  /// Emits a read or write that asks something of the cache, if the target has a way to say it.
  virtual std::optional<llvm::SmallVector<mlir::Value>> lowerHinted(IntegerBuilder &,
                                                                    mlir::Operation *) {
    return std::nullopt;
  }
  /// The results of any other thread operation, except those that are the same everywhere.
  virtual llvm::SmallVector<mlir::Value> lower(IntegerBuilder &b, mlir::ValueRange parameters,
                                               mlir::Operation *op) = 0;

  static mlir::Value advance(IntegerBuilder &b, mlir::Value pointer, mlir::LLVM::GEPArg bytes) {
    return mlir::LLVM::GEPOp::create(b, pointer.getType(), b.getI8Type(), pointer,
                                     llvm::ArrayRef(bytes));
  }
};

} // namespace ringsmith

#endif
