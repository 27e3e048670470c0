// Changes layouts through shared memory, with padding that avoids bank conflicts and with the
// weakest barriers that are safe.
#ifndef RINGSMITH_COMPILER_DISTRIBUTE_EXCHANGES_H
#define RINGSMITH_COMPILER_DISTRIBUTE_EXCHANGES_H

#include "compiler/Distribute/Thread.h"

namespace ringsmith {

class Exchanges {
public:
  explicit Exchanges(const Thread &thread);

  int64_t getSharedBytes() const { return sharedWords * wordBytes; }
  Registers emit(tile::ExchangeOp exchange, const Registers &words);
  /// The first exchange in a loop follows the last one of the turn before.
  void enterLoop() { previous = widestScope; }

private:
  /// A word's address is the sum of the weights of its index's bits.
  struct Placement {
    llvm::SmallVector<int64_t> weights;
    int64_t span = 1;
  };

  Placement place(tile::ExchangeOp exchange) const;
  mlir::Value address(tile::ExchangeOp exchange, tile::LayoutAttr layout,
                      const Placement &placement) const;

  const Thread &thread;
  int64_t wordBytes;
  /// Exchanges that stay within a warp give each warp this many words of its own.
  int64_t slabWords = 0;
  int64_t sharedWords = 0;
  std::optional<tile::Scope> widestScope;
  std::optional<tile::Scope> previous;
};

} // namespace ringsmith

#endif
