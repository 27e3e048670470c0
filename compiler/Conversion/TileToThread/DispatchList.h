// The dispatches of one program, with those of each call written out in its place.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_DISPATCHLIST_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_DISPATCHLIST_H

#include "compiler/Conversion/TileToThread/Routines.h"

namespace ringsmith {

class DispatchList {
public:
  /// Nested calls multiply the launches of a short program. This many take the compiler about 1 GB.
  static constexpr int32_t kMaxSize = 100'000;

  int32_t size() const { return int32_t(entries.size()); }

  void add(RoutineEmitter::Dispatch dispatch, llvm::ArrayRef<int32_t> after);

  /// Adds a callee's dispatches, and returns those that end it. `buffers` has the address of each
  /// of its operands. Its workspace is the start of the caller's, and so needs no new addresses.
  llvm::SmallVector<int32_t> addCall(mlir::StringAttr function, const DispatchList &callee,
                                     const Arguments &buffers, llvm::ArrayRef<int32_t> after);

  /// Creates the operations. It must follow all other dispatches of their kernels, since a kernel
  /// takes its arguments by value, and so all its launches pass as many.
  void emit(mlir::ImplicitLocOpBuilder &b) const;

  /// The `calls` of a plan. Null if there are none.
  mlir::ArrayAttr getCalls() const;

private:
  struct Entry {
    /// Shared by all calls, unless it has addresses in their operands.
    std::shared_ptr<const RoutineEmitter::Dispatch> dispatch;
    llvm::SmallVector<int32_t, 2> after;
  };

  std::vector<Entry> entries;
  llvm::SmallVector<thread::CallAttr> calls;
};

} // namespace ringsmith

#endif
