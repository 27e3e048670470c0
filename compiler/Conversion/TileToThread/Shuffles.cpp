#include "compiler/Conversion/TileToThread/Shuffles.h"

using namespace mlir;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {

void swapWithLaneBit(IntegerBuilder &b, MutableArrayRef<Value> bits, unsigned registerBit,
                     unsigned laneBit) {
  Value lane = b.bitAnd(ThreadIdOp::create(b), 31);
  unsigned distance = 1U << registerBit;
  Value isLow = b.equal(b.bitAnd(lane, 1U << laneBit), 0);
  auto lows = llvm::filter_to_vector(llvm::seq<unsigned>(bits.size()),
                                     [&](unsigned r) { return (r & distance) == 0; });
  Registers sent;
  for (unsigned r : lows)
    sent.push_back(b.select(isLow, bits[r + distance], bits[r]));
  Value partner = arith::XOrIOp::create(b, lane, b.number(1U << laneBit));
  auto shuffle = ShuffleOp::create(b, ValueRange(sent).getTypes(), partner, sent);
  for (auto [r, received] : llvm::zip(lows, shuffle.getReceived())) {
    bits[r] = b.select(isLow, bits[r], received);
    bits[r + distance] = b.select(isLow, received, bits[r + distance]);
  }
}

/// For each of `wanted`, 2 to the power of its position in `actual`.
static SmallVector<int64_t> weightsIn(ArrayRef<int64_t> actual, ArrayRef<int64_t> wanted) {
  return llvm::map_to_vector<6>(wanted, [&](int64_t bit) {
    return int64_t(1) << (llvm::find(actual, bit) - actual.begin());
  });
}

Registers exchangeByShuffles(const Thread &thread, Registers bits, LayoutAttr from, LayoutAttr to) {
  SmallVector<int64_t> registers(from.getRegisters());
  SmallVector<int64_t> lanes(from.getLanes());
  auto staysInRegisters = [&](int64_t bit) { return llvm::is_contained(to.getRegisters(), bit); };
  for (auto [position, bit] : llvm::enumerate(registers)) {
    if (staysInRegisters(bit))
      continue;
    int64_t *lane = llvm::find_if(lanes, staysInRegisters);
    swapWithLaneBit(thread.b, bits, position, lane - lanes.begin());
    std::swap(bit, *lane);
  }

  // A shuffle orders no accesses, and a kernel that works in place writes what other lanes read.
  BarrierOp::create(thread.b, Scope::Warp);

  // All bits are now on the right side, but perhaps not in the right order.
  if (ArrayRef(lanes) != to.getLanes())
    bits = thread.shuffle(
        bits, thread.b.spread(thread.b.bitAnd(thread.id, 31), weightsIn(lanes, to.getLanes())));
  SmallVector<int64_t> weights(thread.basis.getLogN(), 0);
  for (auto [position, bit] : llvm::enumerate(registers))
    weights[bit] = int64_t(1) << position;
  Registers result;
  for (unsigned r = 0; r < bits.size(); ++r)
    result.push_back(bits[Thread::weighRegister(to, r, weights)]);
  return result;
}

} // namespace ringsmith
