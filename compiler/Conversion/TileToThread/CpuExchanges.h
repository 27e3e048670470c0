// Exchanges on a CPU: within a vector by swapping lanes, and otherwise through scratch memory.
//
// No register survives a barrier, so each fragment has an area of its own and a run of exchanges
// has one barrier. A word's place in an area depends on its index alone. A thread therefore writes
// the places that it has just read, and a transform works in place.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_CPUEXCHANGES_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_CPUEXCHANGES_H

#include "compiler/Conversion/TileToThread/Thread.h"

namespace ringsmith {

class CpuExchanges {
public:
  explicit CpuExchanges(const Thread &thread);

  int64_t getSharedBytes() const { return int64_t(readers.size()) * areaBytes; }
  /// Runs independent exchanges, each on its packed words in place.
  void emit(llvm::ArrayRef<tile::ExchangeOp> exchanges, llvm::MutableArrayRef<Registers> values);

private:
  int64_t offsetOf(size_t area, tile::LayoutAttr layout, unsigned r) const;
  size_t areaFor(tile::LayoutAttr writer, llvm::ArrayRef<size_t> taken);
  bool staysInVector(tile::LayoutAttr from, tile::LayoutAttr to) const;
  Registers swapLanes(Registers words, tile::LayoutAttr from, tile::LayoutAttr to);

  const Thread &thread;
  IntegerBuilder &b;
  int64_t lanes = 1;
  /// Of each index bit, in bytes.
  llvm::SmallVector<int64_t> weights;
  int64_t areaBytes = 0;
  /// For each area, the layout in which threads may still be reading it.
  llvm::SmallVector<tile::LayoutAttr> readers;
};

} // namespace ringsmith

#endif
