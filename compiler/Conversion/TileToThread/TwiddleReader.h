// Brings twiddles to a thread: straight from the table, from where a tile.twiddles keeps them, from
// the lane that loaded them for its neighbours, or as two factors from the compact tables.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_TWIDDLEREADER_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_TWIDDLEREADER_H

#include "compiler/Conversion/TileToThread/Twiddles.h"

#include <map>

namespace ringsmith {

/// What the stages of one variant share.
class TwiddleReader {
public:
  TwiddleReader(const Thread &thread, Twiddles &twiddles) : thread(thread), twiddles(twiddles) {}

  void keep(tile::TwiddlesOp op);

private:
  friend class StageTwiddles;

  /// Where the twiddles of one stage are: from a byte of shared memory on, or in registers.
  struct Kept {
    std::optional<int64_t> sharedStart;
    std::map<int64_t, Registers> words;
  };

  const Thread &thread;
  Twiddles &twiddles;
  std::map<std::pair<mlir::Operation *, unsigned>, Kept> kept;
};

/// The twiddles of one stage in one layout, each read when its first butterfly asks for it.
class StageTwiddles {
public:
  StageTwiddles(TwiddleReader &reader, tile::LayoutAttr layout, unsigned bit, bool inverse,
                tile::TwiddlesOp source = {});

  /// Whether `multiply` uses the negative of the twiddle.
  bool isNegated() const { return mirrored; }
  /// x times the twiddle of the butterfly at register `r`.
  mlir::Value multiply(mlir::Value x, unsigned r);
  /// The block's threads fill its part of shared memory together.
  void keepInShared(int64_t start);
  void keepInRegisters();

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
  Registers readShared(int64_t position, int64_t start);
  Registers readSegment(llvm::ArrayRef<int64_t> bits, bool hasBase, mlir::Value position) const;
  bool generates() const;
  Registers blockFactor() const;

  TwiddleReader &reader;
  const Thread &thread;
  IntegerBuilder &b;
  modarith::Arithmetic rules;
  tile::TwiddlesOp source;
  TwiddleReader::Kept &kept;
  tile::LayoutAttr layout;
  unsigned bit;
  bool inverse, mirrored, isHalved;
  /// The index bits above `bit`, from the lowest bit of a position in the segment to the highest:
  /// those of the registers that one access serves, those outside registers, and the rest.
  llvm::SmallVector<int64_t> order;
  /// Those of them that vary within the block.
  llvm::SmallVector<int64_t> localOrder;
  unsigned vectorBits = 0, outsideBits = 0;
  std::map<int64_t, Registers> loaded, loadedForOthers;
};

} // namespace ringsmith

#endif
