// How the integers of an array are dealt out to blocks and threads, one to each thread.
#ifndef RINGSMITH_COMPILER_CONVERSION_WIDETOTHREAD_GRID_H
#define RINGSMITH_COMPILER_CONVERSION_WIDETOTHREAD_GRID_H

#include "compiler/Conversion/WideToThread/Numbers.h"
#include "dialects/Wide/Wide.h"

namespace ringsmith::wide {

constexpr int64_t kBlockThreads = 128;

/// The index in a shape that has this number, in row-major order.
Values unravel(IntegerBuilder &b, mlir::Value number, llvm::ArrayRef<int64_t> shape);

/// Threads come in runs of adjacent coefficients, which a CPU reads as one vector. The last run of
/// a polynomial moves back to end with it, and surplus runs repeat the last, so no thread is idle.
class Grid {
public:
  struct Position {
    Values index;
    /// Whether no other thread has this index, if that is in doubt.
    mlir::Value isFirst;
    /// The block's number within its polynomial, in a tiled grid.
    mlir::Value tile;
  };

  Grid(IntType domain, int64_t lanes);

  /// Whether each block takes adjacent coefficients of one polynomial. Otherwise it takes several.
  bool isTiled() const { return tiled; }
  int64_t getTiles() const { return llvm::divideCeilSigned(runsOfRow * run, kBlockThreads); }
  /// No thread of a tile has a lower coefficient.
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
