// Finds the values that differ among a vector's threads by constants, as addresses mostly do. Such
// a value stays a scalar, that of the first lane, and a read through it needs no gather.
#ifndef RINGSMITH_COMPILER_TRANSFORMS_THREAD_LANEOFFSETS_H
#define RINGSMITH_COMPILER_TRANSFORMS_THREAD_LANEOFFSETS_H

#include "mlir/IR/Operation.h"

namespace ringsmith {

class LaneOffsets {
public:
  /// The first thread of each vector is a multiple of `lanes`.
  LaneOffsets(mlir::Value thread, int64_t lanes);

  /// What each lane adds to a scalar. For one that all lanes share, nothing but zeros.
  llvm::ArrayRef<int64_t> of(mlir::Value scalar) const;
  bool differs(mlir::Value scalar) const { return known.contains(scalar); }

  /// Whether an operation on scalars gives another such value.
  bool follow(mlir::Operation *op);

private:
  struct Offsets {
    llvm::SmallVector<int64_t> lanes;
    /// Whether the scalar is zero in every bit that an offset has, so that nothing carries.
    bool areOwnBits = false;
  };

  Offsets zeros;
  llvm::DenseMap<mlir::Value, Offsets> known;
};

} // namespace ringsmith

#endif
