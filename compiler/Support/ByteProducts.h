// How a warp multiplies matrices of bytes on the tensor cores. No other file knows where their
// operands lie.
//
// A row of the left matrix is the bytes of one coefficient's sources. A quad of lanes shares its
// rows: at each step it supplies four words of 8 bytes, one from each lane. Right matrix m of the
// step adds to bytes 2m and 2m + 1 of four targets, and its columns are ordered so that each lane
// receives all the bytes of one target. So in layouts, the two lowest lane bits select limbs.
#ifndef RINGSMITH_COMPILER_SUPPORT_BYTEPRODUCTS_H
#define RINGSMITH_COMPILER_SUPPORT_BYTEPRODUCTS_H

#include "compiler/Support/Integers.h"
#include "dialects/Support/NumberTheory.h"
#include "dialects/Tile/Tile.h"

namespace ringsmith {

constexpr unsigned kQuad = 4;

/// The layout whose threads are quads, and then have these bits.
tile::LayoutAttr quadLayoutOf(mlir::MLIRContext *context, llvm::ArrayRef<int64_t> registers,
                              llvm::ArrayRef<int64_t> quads, llvm::ArrayRef<int64_t> blocks);

/// The steps that take a sum's words. A last step of one or two words is short: it takes half the
/// time, and each lane supplies half a word.
struct ByteSteps {
  explicit ByteSteps(size_t words)
      : count(llvm::divideCeil(words, kQuad)), whole((words + 1) / kQuad) {}

  bool isShort(size_t step) const { return step >= whole; }
  /// The products of bytes in one sum.
  uint64_t products() const { return uint64_t(count + whole) * 16; }
  /// The size of a quad's right matrices.
  int64_t matrixBytes(unsigned targetBytes) const {
    return int64_t(count) * 32 * kQuad * targetBytes;
  }

  /// The number of the word that a lane of the quad supplies, whole or in half.
  mlir::Value wordOf(IntegerBuilder &b, unsigned step, mlir::Value lane) const {
    return b.add(isShort(step) ? b.shiftRight(lane, 1) : lane, step * kQuad);
  }

  unsigned count, whole;
};

inline ByteSteps stepsOf(tile::MatrixType matrix) {
  return ByteSteps(matrix.getSources() + matrix.getCorrected());
}

/// Appends the right matrices of a quad, whose targets have 4, 8 or 16 bytes. `weights[t][i]` is
/// what byte i of the sources adds to target t.
void appendRightMatrices(Words &words, ByteSteps steps, unsigned targetBytes,
                         llvm::ArrayRef<llvm::SmallVector<UInt128>> weights);

/// Reads a lane's part of each right matrix when it is first needed.
class RightMatrices {
public:
  /// The address has 64 bits in the tables, or 32 in shared memory.
  RightMatrices(IntegerBuilder &builder, mlir::Value address, ByteSteps steps,
                unsigned targetBytes);

  llvm::ArrayRef<mlir::Value> of(unsigned step, unsigned matrix);

private:
  IntegerBuilder &b;
  mlir::Value own;
  ByteSteps steps;
  unsigned targetBytes;
  llvm::SmallVector<llvm::SmallVector<mlir::Value>> known;
};

/// A lane's sums for each byte of its target, at a pair of coefficients.
struct PairSums {
  PairSums(IntegerBuilder &b, unsigned matrices) : words(size_t(4) * matrices, b.number(0)) {}
  explicit PairSums(mlir::ValueRange words) : words(words) {}

  /// `left` has the low halves of the lane's word at both coefficients, and then the high halves.
  /// In a short step, an even lane has only the low halves and an odd lane only the high ones.
  void addStep(IntegerBuilder &b, llvm::ArrayRef<mlir::Value> left, RightMatrices &right,
               unsigned step);

  mlir::Value at(unsigned coefficient, size_t byte) const {
    return words[byte / 2 * 4 + size_t(2) * coefficient + byte % 2];
  }

  llvm::SmallVector<mlir::Value> words;
};

} // namespace ringsmith

#endif
