// Exact sums of products modulo a prime, on byte tensor cores. A source is cut into bytes, and byte
// b meets the bytes of its entry times 256^b.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_TENSORCORES_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_TENSORCORES_H

#include "compiler/Conversion/TileToThread/Thread.h"
#include "compiler/Support/ByteProducts.h"

namespace ringsmith {

/// The words in the sum of a correction. It shares the sources' steps with the sums of the targets,
/// so it has a zero where those have the correction in the same step.
inline unsigned weightCountOf(tile::MatrixType type) {
  return type.getSources() + (type.getSources() % kQuad != 0);
}

/// A constant in the form in which a sum of these steps needs it.
uint64_t encodeForBytes(uint64_t constant, uint64_t q, const modarith::Arithmetic &rules,
                        ByteSteps steps);

/// Appends the entries of up to four targets. Sources of 4 bytes lie two to a word.
void appendByteEntries(Words &words, llvm::ArrayRef<Words> targets, llvm::ArrayRef<uint64_t> moduli,
                       const modarith::Arithmetic &rules, unsigned sourceBytes = kWordBytes);

struct ByteSums {
  ByteSteps steps;
  unsigned registers;
  /// The address of the quad's entries: of 64 bits in the tables, or of 32 in shared memory.
  mlir::Value entries;
  /// The lane's word of a step for registers 2 pair and 2 pair + 1, as `PairSums` takes it.
  llvm::function_ref<Registers(unsigned step, unsigned pair)> sources;
  /// What the lane's sums start from, encoded as an entry is. It may be null.
  mlir::Value bias = {};

  /// The lane's target, for each register.
  Registers emit(const Thread &thread, const Residues &residues) const;
  /// Where a quad has one target four times and four registers: lane t's target for register t.
  mlir::Value emitOwn(const Thread &thread, const Residues &residues) const;
};

} // namespace ringsmith

#endif
