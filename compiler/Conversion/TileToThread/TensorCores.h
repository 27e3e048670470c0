// Exact sums of products on byte tensor cores.
//
// A source is cut into bytes, and byte b meets the bytes of its entry times 256^b. At each step a
// quad of lanes supplies four words of 8 bytes, and matrix r of the step adds to bytes 2r and 2r +
// 1 of four targets. The entries are ordered so that each lane receives all the bytes of one
// target.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_TENSORCORES_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_TENSORCORES_H

#include "compiler/Conversion/TileToThread/Thread.h"

namespace ringsmith {

constexpr unsigned kQuad = 4;
/// The entries of two matrices of one step: 16 bytes for each lane.
constexpr unsigned kByteBlockBytes = 32 * 16;

/// The blocks that one step takes for targets in this arithmetic.
inline unsigned byteBlocksOf(const modarith::Arithmetic &rules) { return rules.wordBytes() / 4; }

unsigned byteStepsOf(size_t sources, unsigned sourceBytes);

/// A constant in the form in which a sum of this many steps needs it.
uint64_t encodeForBytes(uint64_t constant, uint64_t q, const modarith::Arithmetic &rules,
                        unsigned steps);

/// Appends the entries of up to four targets. Sources of 4 bytes lie two to a word.
void appendByteEntries(Words &words, llvm::ArrayRef<Words> targets, llvm::ArrayRef<uint64_t> moduli,
                       const modarith::Arithmetic &rules, unsigned sourceBytes = kWordBytes);

struct ByteSums {
  unsigned steps, registers;
  /// The address of the quad's entries: of 64 bits in the tables, or of 32 in shared memory.
  mlir::Value entries;
  /// The lane's word of a step for registers 2 pair and 2 pair + 1: both low halves, then both
  /// high.
  llvm::function_ref<Registers(unsigned step, unsigned pair)> sources;
  /// What the lane's sums start from, encoded as an entry is. It may be null.
  mlir::Value bias = {};

  /// The lane's target, for each register.
  Registers emit(const Thread &thread, const Residues &residues) const;
};

} // namespace ringsmith

#endif
