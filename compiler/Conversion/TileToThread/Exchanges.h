// Changes the layouts of fragments.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_EXCHANGES_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_EXCHANGES_H

#include "compiler/Conversion/TileToThread/Thread.h"

namespace ringsmith {

class Exchanges {
public:
  virtual ~Exchanges() = default;

  static std::unique_ptr<Exchanges> forGpu(const Thread &thread);
  static std::unique_ptr<Exchanges> forCpu(const Thread &thread);

  /// On a GPU this is known from the start.
  virtual int64_t getSharedBytes() const = 0;
  /// Runs independent exchanges, each on its packed words in place.
  virtual void emit(llvm::ArrayRef<tile::ExchangeOp> exchanges,
                    llvm::MutableArrayRef<Registers> values) = 0;
  /// The first exchange in a loop follows the last one of the turn before.
  virtual void enterLoop() {}
};

} // namespace ringsmith

#endif
