// Exchanges through shared memory, with padding that avoids bank conflicts and with the weakest
// barriers that are safe. Shared memory is scarce, so fragments pass through one area in turn.
#include "compiler/Conversion/TileToThread/Exchanges.h"
#include "compiler/Conversion/TileToThread/Shuffles.h"

using namespace mlir;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

class GpuExchanges : public Exchanges {
public:
  explicit GpuExchanges(const Thread &thread);

  int64_t getSharedBytes() const override { return areaWords * wordBytes; }
  void emit(ArrayRef<ExchangeOp> exchanges, MutableArrayRef<Registers> values) override;
  void enterLoop() override { pending = std::min(widestScope, std::optional(Scope::Block)); }

private:
  /// A word's address is the sum of the weights of its index's bits.
  struct Placement {
    SmallVector<int64_t> weights;
    int64_t span = 1;
  };

  Scope scopeOf(ExchangeOp exchange) const;
  bool shuffles(ExchangeOp exchange) const;
  Placement place(ExchangeOp exchange) const;
  void passThroughMemory(ExchangeOp exchange, Registers &words);
  /// Calls `access` with the address and offset of each register that is written, or read.
  void forEachWord(ExchangeOp exchange, bool written,
                   function_ref<void(unsigned, Value, int64_t)> access) const;

  const Thread &thread;
  int64_t wordBytes;
  /// Exchanges that stay within a warp give each warp this many words of its own.
  int64_t slabWords = 0;
  int64_t areaWords = 0;
  std::optional<Scope> widestScope;
  /// The threads that may still be reading the words that will be written next.
  std::optional<Scope> pending;
};

/// The thread bits that number the blocks of a cluster.
ArrayRef<int64_t> peersOf(const Thread &thread, LayoutAttr layout) {
  return layout.getThreads().drop_front(thread.blockThreadsOf(layout).size());
}

Scope GpuExchanges::scopeOf(ExchangeOp exchange) const {
  LayoutAttr from = layoutOf(exchange.getInput());
  LayoutAttr to = layoutOf(exchange);
  if (peersOf(thread, from) != peersOf(thread, to))
    return Scope::Cluster;
  bool hasWarps = from.getLanes().size() == LayoutAttr::kLaneBits;
  return hasWarps && from.getWarps() == to.getWarps() ? Scope::Warp : Scope::Block;
}

bool GpuExchanges::shuffles(ExchangeOp exchange) const {
  return scopeOf(exchange) == Scope::Warp &&
         thread.settings.schedule.exchange.at(BodyOp(thread.variant.body).getShape().getPass()) ==
             ExchangePath::Shuffle;
}

GpuExchanges::GpuExchanges(const Thread &thread)
    : thread(thread), wordBytes(thread.variant.arithmetic.getRules().wordBytes()) {
  BodyOp body = thread.variant.body;
  body.walk([&](ExchangeOp exchange) {
    if (shuffles(exchange))
      return;
    Scope scope = scopeOf(exchange);
    widestScope = std::max(widestScope.value_or(scope), scope);
    int64_t &words = scope == Scope::Warp ? slabWords : areaWords;
    words = std::max(words, place(exchange).span);
  });
  size_t threads = size_t(1) << thread.blockThreadsOf(body.getAnyLayout()).size();
  areaWords = std::max(areaWords, slabWords * int64_t(threads >> LayoutAttr::kLaneBits));
}

/// The 128 bytes of the banks serve 16 or 32 lanes at once. Those lanes meet no conflict if the
/// weights of their bits are 1, 2, 4 and so on modulo the number of banks, in any order.
GpuExchanges::Placement GpuExchanges::place(ExchangeOp exchange) const {
  int64_t banks = 128 / wordBytes;
  LayoutAttr to = layoutOf(exchange);
  // Words are written into the memory of the warp or block that will read them.
  SmallVector<int64_t> bits(scopeOf(exchange) == Scope::Warp ? to.getLanes()
                                                             : thread.blockThreadsOf(to));
  llvm::append_range(bits, to.getRegisters());
  ArrayRef<int64_t> writers =
      layoutOf(exchange.getInput()).getLanes().take_front(llvm::Log2_64(banks));
  ArrayRef<int64_t> readers = to.getLanes().take_front(writers.size());

  Placement placement{SmallVector<int64_t>(thread.basis.getLogN(), 0)};
  auto append = [&](int64_t bit, int64_t padding) {
    placement.weights[bit] = placement.span + padding;
    placement.span += placement.weights[bit];
  };
  for (int64_t bit : writers)
    if (llvm::is_contained(bits, bit))
      append(bit, 0);
  int64_t taken = 0;
  for (int64_t bit : readers)
    taken |= placement.weights[bit];
  for (int64_t bit : bits)
    if (placement.weights[bit] == 0 && !llvm::is_contained(readers, bit))
      append(bit, 0);
  for (int64_t bit : readers) {
    if (placement.weights[bit] != 0)
      continue;
    int64_t residue = int64_t(1) << llvm::countr_one(uint64_t(taken));
    taken |= residue;
    append(bit, llvm::mod(residue - placement.span, banks));
  }
  return placement;
}

void GpuExchanges::forEachWord(ExchangeOp exchange, bool written,
                               function_ref<void(unsigned, Value, int64_t)> access) const {
  LayoutAttr to = layoutOf(exchange);
  LayoutAttr layout = written ? layoutOf(exchange.getInput()) : to;
  SmallVector<int64_t> weights = place(exchange).weights;
  if (scopeOf(exchange) == Scope::Warp)
    for (auto [position, bit] :
         llvm::enumerate(thread.blockThreadsOf(to).drop_front(LayoutAttr::kLaneBits)))
      weights[bit] = slabWords << position;
  if (scopeOf(exchange) == Scope::Cluster && written)
    for (auto [position, bit] : llvm::enumerate(peersOf(thread, to)))
      weights[bit] = kPeerStride / wordBytes << position;

  Value address = thread.b.mul(thread.weigh(layout, weights), wordBytes);
  for (unsigned r = 0; r < layout.getRegisterCount(); ++r)
    access(r, address, Thread::weighRegister(layout, r, weights) * wordBytes);
}

void GpuExchanges::emit(ArrayRef<ExchangeOp> exchanges, MutableArrayRef<Registers> values) {
  for (auto [each, words] : llvm::zip(exchanges, values)) {
    ExchangeOp exchange = each;
    if (shuffles(exchange))
      words = exchangeByShuffles(thread, words, layoutOf(exchange.getInput()), layoutOf(exchange));
    else
      passThroughMemory(exchange, words);
  }
}

void GpuExchanges::passThroughMemory(ExchangeOp exchange, Registers &words) {
  IntegerBuilder &b = thread.b;
  Scope scope = scopeOf(exchange);
  // Another block's memory exists only once that block has started.
  if (pending || scope == Scope::Cluster)
    BarrierOp::create(b, std::max(pending.value_or(scope), scope));
  Space space = scope == Scope::Cluster ? Space::Peer : Space::Shared;
  forEachWord(exchange, /*written=*/true, [&](unsigned r, Value address, int64_t offset) {
    WriteOp::create(b, space, address, offset, words[r]);
  });
  BarrierOp::create(b, scope);
  forEachWord(exchange, /*written=*/false, [&](unsigned r, Value address, int64_t offset) {
    words[r] = ReadOp::create(b, words[r].getType(), Space::Shared, address, offset).getResult(0);
  });
  // A block's words are read by its own threads only.
  pending = std::min(scope, Scope::Block);
}

} // namespace

std::unique_ptr<Exchanges> Exchanges::forGpu(const Thread &thread) {
  return std::make_unique<GpuExchanges>(thread);
}

} // namespace ringsmith
