#include "compiler/Distribute/Exchanges.h"
#include "compiler/Distribute/Shuffles.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

/// The thread bits that number the blocks of a cluster.
static ArrayRef<int64_t> peersOf(const Thread &thread, LayoutAttr layout) {
  return layout.getThreads().drop_front(thread.blockThreadsOf(layout).size());
}

Scope Exchanges::scopeOf(ExchangeOp exchange) const {
  LayoutAttr from = layoutOf(exchange.getInput());
  LayoutAttr to = layoutOf(exchange);
  if (peersOf(thread, from) != peersOf(thread, to))
    return Scope::Cluster;
  bool hasWarps = isGpu && from.getLanes().size() == LayoutAttr::kLaneBits;
  return hasWarps && from.getWarps() == to.getWarps() ? Scope::Warp : Scope::Block;
}

bool Exchanges::shuffles(ExchangeOp exchange) const {
  return scopeOf(exchange) == Scope::Warp &&
         thread.settings.schedule.exchange.at(BodyOp(thread.variant.body).getShape()) ==
             ExchangePath::Shuffle;
}

Exchanges::Exchanges(const Thread &thread)
    : thread(thread), isGpu(thread.settings.device.isGpu()),
      wordBytes(thread.variant.arithmetic.getRules().wordBytes()) {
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
Exchanges::Placement Exchanges::place(ExchangeOp exchange) const {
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

void Exchanges::forEachWord(ExchangeOp exchange, bool written, size_t number,
                            function_ref<void(unsigned, Value, int64_t)> access) {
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
  auto area = int64_t(2 * number + side);
  areaCount = std::max(areaCount, area + 1);
  Value address = thread.b.mul(thread.weigh(layout, weights), wordBytes);
  for (unsigned r = 0; r < layout.getRegisterCount(); ++r)
    access(r, address, (area * areaWords + Thread::weighRegister(layout, r, weights)) * wordBytes);
}

void Exchanges::emit(ArrayRef<ExchangeOp> exchanges, MutableArrayRef<Registers> values) {
  size_t together = isGpu ? 1 : exchanges.size();
  for (size_t first = 0; first < exchanges.size(); first += together) {
    MutableArrayRef<Registers> group = values.slice(first, together);
    SmallVector<FlatSymbolRefAttr> channels;
    for (Registers &words : group) {
      channels.push_back(thread.channels.fresh());
      for (Value &word : words)
        word = thread.residues.pack(word, channels.back());
    }
    if (ExchangeOp exchange = exchanges[first]; shuffles(exchange))
      group.front() = exchangeByShuffles(thread, group.front(), layoutOf(exchange.getInput()),
                                         layoutOf(exchange));
    else
      passThroughMemory(exchanges.slice(first, together), group);
    for (auto [words, channel] : llvm::zip(group, channels))
      for (Value &word : words)
        word = thread.residues.unpack(word, channel);
  }
}

void Exchanges::passThroughMemory(ArrayRef<ExchangeOp> exchanges,
                                  MutableArrayRef<Registers> values) {
  IntegerBuilder &b = thread.b;
  Scope scope = scopeOf(exchanges.front());
  // Another block's memory exists only once that block has started.
  if (pending || scope == Scope::Cluster)
    BarrierOp::create(b, std::max(pending.value_or(scope), scope));
  Space space = scope == Scope::Cluster ? Space::Peer : Space::Shared;
  for (auto [number, exchange] : llvm::enumerate(exchanges))
    forEachWord(exchange, /*written=*/true, number, [&](unsigned r, Value address, int64_t offset) {
      WriteOp::create(b, space, address, offset, values[number][r]);
    });
  BarrierOp::create(b, scope);
  for (auto [number, exchange] : llvm::enumerate(exchanges))
    forEachWord(
        exchange, /*written=*/false, number, [&](unsigned r, Value address, int64_t offset) {
          Value &word = values[number][r];
          word = ReadOp::create(b, word.getType(), Space::Shared, address, offset).getResult(0);
        });

  // A block's words are read by its own threads only.
  pending = isGpu ? std::optional(std::min(scope, Scope::Block)) : std::nullopt;
  side = isGpu ? 0 : 1 - side;
}

} // namespace ringsmith
