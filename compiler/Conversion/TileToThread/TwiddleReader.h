// Brings twiddles to a thread: straight from the table, by way of shared memory, from the lane that
// loaded them for its neighbours, or as two factors from the compact tables.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_TWIDDLEREADER_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_TWIDDLEREADER_H

#include "compiler/Conversion/TileToThread/Twiddles.h"

#include <map>

namespace ringsmith {

/// What the stages of one variant share.
class TwiddleReader {
public:
  /// Shared memory is free from byte `sharedStart` on. Copies into it go where the builder is now.
  TwiddleReader(const Thread &thread, Twiddles &twiddles, int64_t sharedStart);

  /// The end of the shared memory in use.
  int64_t getSharedEnd() const { return sharedEnd; }

private:
  friend class StageTwiddles;

  const Thread &thread;
  Twiddles &twiddles;
  TwiddlePath path;
  /// Whether the copies in shared memory are products of two small tables.
  bool generates = false;
  /// The barrier that ends the copies, and where each copy lies.
  mlir::Operation *copiesEnd = nullptr;
  std::map<std::tuple<int64_t, bool, llvm::SmallVector<int64_t>>, int64_t> copies;
  int64_t sharedEnd;
};

/// The twiddles of one stage in one layout, each read when its first butterfly asks for it.
class StageTwiddles {
public:
  StageTwiddles(TwiddleReader &reader, tile::LayoutAttr layout, unsigned bit, bool inverse);

  /// Whether `multiply` uses the negative of the twiddle.
  bool isNegated() const { return mirrored; }
  /// x times the twiddle of the butterfly at register `r`.
  mlir::Value multiply(mlir::Value x, unsigned r);

private:
  std::optional<uint64_t> knownExponent(unsigned r) const;
  std::optional<unsigned> shiftFor(uint64_t exponent) const;
  mlir::Value multiplyCompact(mlir::Value x, unsigned r);

  llvm::SmallVector<int64_t> positionsIn(llvm::ArrayRef<int64_t> bits) const;
  /// The address of the twiddle at a position that varies, before the static part is added.
  mlir::Value tableAddress(mlir::Value position) const;
  Segment segmentOf(llvm::ArrayRef<int64_t> bits) const;
  int64_t segmentOffset() const;
  Registers readDirectly(int64_t position, mlir::Value extraBytes = {});
  Registers readByShuffle(int64_t position);
  Registers readShared(llvm::ArrayRef<int64_t> localOrder, int64_t position);
  void generate(llvm::ArrayRef<int64_t> localOrder, int64_t start);
  int64_t copyToShared(llvm::ArrayRef<int64_t> localOrder);

  TwiddleReader &reader;
  const Thread &thread;
  IntegerBuilder &b;
  modarith::Arithmetic rules;
  tile::LayoutAttr layout;
  unsigned bit;
  bool inverse, mirrored, isHalved;
  /// The index bits above `bit`, from the lowest bit of a position in the segment to the highest:
  /// those of the registers that one access serves, those outside registers, and the rest.
  llvm::SmallVector<int64_t> order;
  unsigned vectorBits = 0, outsideBits = 0;
  std::map<int64_t, Registers> loaded, loadedForOthers;
};

} // namespace ringsmith

#endif
