#include "compiler/Distribute/Exchanges.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

static Scope scopeOf(ExchangeOp exchange) {
  LayoutAttr from = layoutOf(exchange.getInput());
  bool wholeWarps = from.getLanes().size() == LayoutAttr::kLaneBits;
  return wholeWarps && from.getWarps() == layoutOf(exchange).getWarps() ? Scope::Warp
                                                                        : Scope::Block;
}

Exchanges::Exchanges(const Thread &thread)
    : thread(thread), wordBytes(thread.variant.arithmetic.getRules().wordBytes()) {
  BodyOp body = thread.variant.body;
  body.walk([&](ExchangeOp exchange) {
    Scope scope = scopeOf(exchange);
    widestScope = std::max(widestScope.value_or(scope), scope);
    int64_t &words = scope == Scope::Warp ? slabWords : sharedWords;
    words = std::max(words, place(exchange).span);
  });
  sharedWords = std::max(sharedWords, slabWords << body.getAnyLayout().getWarps().size());
}

/// The 128 bytes of the banks serve 16 or 32 lanes at once. Those lanes meet no conflict if the
/// weights of their bits are 1, 2, 4 and so on modulo the number of banks, in any order.
Exchanges::Placement Exchanges::place(ExchangeOp exchange) const {
  int64_t banks = 128 / wordBytes;
  LayoutAttr from = layoutOf(exchange.getInput());
  ArrayRef<int64_t> writers = from.getLanes().take_front(llvm::Log2_64(banks));
  ArrayRef<int64_t> readers = layoutOf(exchange).getLanes().take_front(writers.size());

  Placement placement{SmallVector<int64_t>(thread.basis.getLogN(), 0)};
  auto append = [&](int64_t bit, int64_t padding) {
    placement.weights[bit] = placement.span + padding;
    placement.span += placement.weights[bit];
  };
  SmallVector<int64_t> unusedByReaders;
  for (int64_t bit : writers) {
    if (!llvm::is_contained(readers, bit))
      unusedByReaders.push_back(placement.span);
    append(bit, 0);
  }
  ArrayRef<int64_t> threads =
      scopeOf(exchange) == Scope::Warp ? from.getLanes() : from.getThreads();
  for (int64_t bit : llvm::concat<const int64_t>(threads, from.getRegisters()))
    if (placement.weights[bit] == 0 && !llvm::is_contained(readers, bit))
      append(bit, 0);
  const int64_t *residue = unusedByReaders.begin();
  for (int64_t bit : readers)
    if (placement.weights[bit] == 0)
      append(bit, llvm::mod(*residue++ - placement.span, banks));
  return placement;
}

Value Exchanges::address(ExchangeOp exchange, LayoutAttr layout, const Placement &placement) const {
  SmallVector<int64_t> weights = placement.weights;
  if (scopeOf(exchange) == Scope::Warp)
    for (auto [position, bit] : llvm::enumerate(layout.getWarps()))
      weights[bit] = slabWords << position;
  return thread.b.mul(thread.weigh(layout, weights), wordBytes);
}

Registers Exchanges::emit(ExchangeOp exchange, const Registers &words) {
  IntegerBuilder &b = thread.b;
  LayoutAttr from = layoutOf(exchange.getInput());
  LayoutAttr to = layoutOf(exchange);
  Placement placement = place(exchange);
  FlatSymbolRefAttr channel = thread.channels.fresh();
  auto offset = [&](LayoutAttr layout, unsigned r) {
    return Thread::weighRegister(layout, r, placement.weights) * wordBytes;
  };

  auto bits = llvm::map_to_vector(words, [&](Value x) { return thread.residues.pack(x, channel); });
  // Others may still be reading the exchange before.
  if (previous)
    BarrierOp::create(b, std::max(*previous, scopeOf(exchange)));
  previous = scopeOf(exchange);

  Value target = address(exchange, from, placement);
  for (auto [r, word] : llvm::enumerate(bits))
    WriteOp::create(b, Space::Shared, target, offset(from, r), word);
  BarrierOp::create(b, scopeOf(exchange));

  Value source = address(exchange, to, placement);
  Registers result;
  for (unsigned r = 0; r < to.getRegisterCount(); ++r) {
    auto read = ReadOp::create(b, thread.residues.bitsType(), Space::Shared, source, offset(to, r));
    result.push_back(thread.residues.unpack(read.getResult(0), channel));
  }
  return result;
}

} // namespace ringsmith
