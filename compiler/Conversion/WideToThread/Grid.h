// How the integers of an array are dealt out to blocks and threads, one to each thread.
#ifndef RINGSMITH_COMPILER_CONVERSION_WIDETOTHREAD_GRID_H
#define RINGSMITH_COMPILER_CONVERSION_WIDETOTHREAD_GRID_H

#include "compiler/Conversion/WideToThread/Numbers.h"
#include "dialects/Wide/Wide.h"

namespace ringsmith::wide {

/// Four warps. It is an estimate: larger blocks leave more threads without work on short arrays,
/// and smaller ones make more blocks.
constexpr int64_t kBlockThreads = 128;

/// The index of the element with this number, in row-major order.
Values unravel(IntegerBuilder &b, mlir::Value number, llvm::ArrayRef<int64_t> shape);

/// Threads come in runs that take adjacent coefficients, which a CPU reads as one vector. The last
/// run of a polynomial is moved back so that it ends at the last coefficient, and surplus runs
/// repeat the last run. So every thread has a valid index, though some share theirs.
class Grid {
public:
  struct Position {
    Values index;
    /// Whether this is the first thread with its index, and so stores the result. Null if all may.
    mlir::Value isFirst;
    /// The block's number within its polynomial, in a tiled grid.
    mlir::Value tile;
  };

  Grid(IntType domain, int64_t lanes);

  /// Whether each block takes adjacent coefficients of one polynomial. Otherwise it takes several.
  bool isTiled() const { return tiled; }
  int64_t getTiles() const { return llvm::divideCeilSigned(runsOfRow * run, kBlockThreads); }
  /// A lower bound on the coefficients that the threads of a tile take.
  int64_t firstOf(int64_t tile) const { return tile * kBlockThreads - (run - 1); }
  int64_t getBlocks() const;

  Position emit(IntegerBuilder &b) const;

private:
  IntType domain;
  int64_t run, runsOfRow, rows;
  bool tiled;
};

} // namespace ringsmith::wide

#endif
