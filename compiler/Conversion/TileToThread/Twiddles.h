// The tables of twiddles: where each lies, and the kernel that fills them when a program is loaded.
//
// The stage of index bit b has a twiddle for each value of the bits above b. Those form a segment,
// ordered for the layout that reads it, so that a warp's loads are adjacent. In a negacyclic ring
// an inverse stage reads the forward segment backwards, which gives its twiddles' negatives.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_TWIDDLES_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_TWIDDLES_H

#include "compiler/Conversion/TileToThread/Kernels.h"
#include "compiler/Conversion/TileToThread/Thread.h"

namespace ringsmith {

/// Position p holds the root to the power of `base` plus the exponents of the bits set in p.
struct Segment {
  uint64_t base = 0;
  Words exponents;
  /// Whether a twiddle is stored as its quotient alone.
  bool isHalved = false;

  bool operator==(const Segment &) const = default;
  int64_t size() const { return int64_t(1) << exponents.size(); }
};

inline unsigned twiddleWords(const modarith::Arithmetic &rules, bool isHalved = false) {
  return isHalved ? 1 : rules.constantWords();
}

inline unsigned twiddleBytes(const modarith::Arithmetic &rules, bool isHalved = false) {
  return twiddleWords(rules, isHalved) * rules.wordBytes();
}

/// The exponent of the root in a stage's twiddle is the sum of these over the bits that are set in
/// the index. The stage's own bit always counts as set.
uint64_t twiddleExponent(tile::BasisAttr basis, unsigned stage, int64_t bit, bool inverse);

class Twiddles {
public:
  explicit Twiddles(tile::BasisAttr basis) : basis(basis) {}

  void needModulus(unsigned modulusIndex, modarith::ArithmeticAttr arithmetic) {
    classes[arithmetic].modulusIndices.insert(modulusIndex);
  }

  /// The address of the table of the thread's limb.
  mlir::Value emitTableAddress(const Thread &thread);
  /// The byte offset of a segment in each table of this arithmetic.
  int64_t offsetOf(const Segment &segment, modarith::ArithmeticAttr arithmetic);

  /// Lays out the tables from byte `start` on, and emits their kernels and, at `plan`, those
  /// kernels' dispatches. Returns the tables' size.
  int64_t finish(int64_t start, Kernels &kernels, mlir::ImplicitLocOpBuilder &plan);

private:
  struct Class {
    llvm::SetVector<unsigned> modulusIndices;
    llvm::SmallVector<std::pair<Segment, int64_t>> segments;
    int64_t bytes = 0;
  };

  thread::KernelOp emitFillKernel(Kernels &kernels, const modarith::Arithmetic &rules,
                                  bool isHalved, llvm::ArrayRef<unsigned> modulusIndices,
                                  llvm::ArrayRef<uint64_t> tableOffsets);

  tile::BasisAttr basis;
  llvm::MapVector<modarith::ArithmeticAttr, Class> classes;
  llvm::SmallVector<thread::LookupOp> offsetLookups;
};

} // namespace ringsmith

#endif
