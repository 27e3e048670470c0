// Changes layouts through shared memory, with padding that avoids bank conflicts and with the
// weakest barriers that are safe.
//
// Shared memory is scarce on a GPU, so fragments pass through one area in turn. On a CPU it is
// barriers that cost, since registers do not survive them: there each fragment has an area, and
// successive exchanges alternate between two sets of those.
#ifndef RINGSMITH_COMPILER_DISTRIBUTE_EXCHANGES_H
#define RINGSMITH_COMPILER_DISTRIBUTE_EXCHANGES_H

#include "compiler/Distribute/Thread.h"

namespace ringsmith {

class Exchanges {
public:
  explicit Exchanges(const Thread &thread);

  /// On a GPU this is known from the start.
  int64_t getSharedBytes() const { return areaCount * areaWords * wordBytes; }
  /// Runs independent exchanges, each on its words in place.
  void emit(llvm::ArrayRef<tile::ExchangeOp> exchanges, llvm::MutableArrayRef<Registers> values);
  /// The first exchange in a loop follows the last one of the turn before.
  void enterLoop() { pending = std::min(widestScope, std::optional(tile::Scope::Block)); }

private:
  /// A word's address is the sum of the weights of its index's bits.
  struct Placement {
    llvm::SmallVector<int64_t> weights;
    int64_t span = 1;
  };

  tile::Scope scopeOf(tile::ExchangeOp exchange) const;
  bool shuffles(tile::ExchangeOp exchange) const;
  Placement place(tile::ExchangeOp exchange) const;
  void passThroughMemory(llvm::ArrayRef<tile::ExchangeOp> exchanges,
                         llvm::MutableArrayRef<Registers> values);
  /// Calls `access` with the address and offset of each register that is written, or read.
  void forEachWord(tile::ExchangeOp exchange, bool written, size_t number,
                   llvm::function_ref<void(unsigned, mlir::Value, int64_t)> access);

  const Thread &thread;
  bool isGpu;
  int64_t wordBytes;
  /// Exchanges that stay within a warp give each warp this many words of its own.
  int64_t slabWords = 0;
  int64_t areaWords = 0;
  int64_t areaCount = 1;
  unsigned side = 0;
  std::optional<tile::Scope> widestScope;
  /// The threads that may still be reading the words that will be written next.
  std::optional<tile::Scope> pending;
};

} // namespace ringsmith

#endif
