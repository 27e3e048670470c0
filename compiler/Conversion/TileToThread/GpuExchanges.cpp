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
    /// The index bits of the weights 1, 2 and so on that a side with them in registers moves at
    /// once.
    SmallVector<int64_t> vector = {};
  };

  Scope scopeOf(ExchangeOp exchange) const;
  bool shuffles(ExchangeOp exchange) const;
  Placement place(ExchangeOp exchange) const;
  void passThroughMemory(ExchangeOp exchange, Registers &words);
  SmallVector<int64_t> chooseVector(ExchangeOp exchange) const;
  /// Calls `access` with the registers, address and offset of each write, or of each read.
  void forEachAccess(ExchangeOp exchange, bool written,
                     function_ref<void(ArrayRef<unsigned>, Value, int64_t)> access) const;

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

/// The leading bits of a vector that lie in a layout's registers.
ArrayRef<int64_t> registerPartOf(ArrayRef<int64_t> vector, LayoutAttr layout) {
  return vector.take_while(
      [&](int64_t bit) { return llvm::is_contained(layout.getRegisters(), bit); });
}

/// The index bits that vary among the words which the banks serve at once: those of one access, and
/// those of as many lanes as fill 128 bytes.
SmallVector<int64_t> bankBitsOf(LayoutAttr layout, ArrayRef<int64_t> vector, int64_t banks) {
  SmallVector<int64_t> bits(registerPartOf(vector, layout));
  llvm::append_range(bits, layout.getLanes().take_front(llvm::Log2_64(banks) - bits.size()));
  return bits;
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
    words = std::max(words, int64_t(llvm::alignTo(place(exchange).span, kVectorBytes / wordBytes)));
  });
  size_t threads = size_t(1) << thread.blockThreadsOf(body.getAnyLayout()).size();
  areaWords = std::max(areaWords, slabWords * int64_t(threads >> LayoutAttr::kLaneBits));
}

/// The vector that takes the fewest accesses, among those whose bits vary on both sides among the
/// words that the banks serve at once. Any other would leave banks unused.
SmallVector<int64_t> GpuExchanges::chooseVector(ExchangeOp exchange) const {
  std::array<LayoutAttr, 2> sides = {layoutOf(exchange.getInput()), layoutOf(exchange)};
  auto accessesOf = [&](ArrayRef<int64_t> vector) {
    unsigned accesses = 0;
    for (LayoutAttr side : sides) {
      SmallVector<int64_t> varying = bankBitsOf(side, vector, 128 / wordBytes);
      if (!llvm::all_of(vector, [&](int64_t bit) { return llvm::is_contained(varying, bit); }))
        return UINT_MAX;
      accesses += side.getRegisterCount() >> registerPartOf(vector, side).size();
    }
    return accesses;
  };
  SmallVector<int64_t> best;
  // Pairs of 8-byte words save fewer instructions than their alignment costs in moves.
  if (scopeOf(exchange) == Scope::Cluster || wordBytes > 4)
    return best;
  auto consider = [&](ArrayRef<int64_t> vector) {
    if (int64_t(wordBytes << vector.size()) <= kVectorBytes &&
        accessesOf(vector) < accessesOf(best))
      best.assign(vector);
  };
  auto bits = llvm::to_vector(
      llvm::concat<const int64_t>(sides[1].getRegisters(), sides[0].getRegisters()));
  for (int64_t first : bits) {
    consider({first});
    for (int64_t second : bits)
      if (second != first)
        consider({first, second});
  }
  return best;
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
  Placement placement{SmallVector<int64_t>(thread.basis.getLogN(), 0), 1, chooseVector(exchange)};
  SmallVector<int64_t> writers = bankBitsOf(layoutOf(exchange.getInput()), placement.vector, banks);
  SmallVector<int64_t> readers = bankBitsOf(to, placement.vector, banks);
  auto append = [&](int64_t bit, int64_t padding) {
    placement.weights[bit] = placement.span + padding;
    placement.span += placement.weights[bit];
  };
  for (int64_t bit : llvm::concat<int64_t>(placement.vector, writers))
    if (placement.weights[bit] == 0 && llvm::is_contained(bits, bit))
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

void GpuExchanges::forEachAccess(
    ExchangeOp exchange, bool written,
    function_ref<void(ArrayRef<unsigned>, Value, int64_t)> access) const {
  LayoutAttr to = layoutOf(exchange);
  LayoutAttr layout = written ? layoutOf(exchange.getInput()) : to;
  Placement placement = place(exchange);
  SmallVector<int64_t> &weights = placement.weights;
  if (scopeOf(exchange) == Scope::Warp)
    for (auto [position, bit] :
         llvm::enumerate(thread.blockThreadsOf(to).drop_front(LayoutAttr::kLaneBits)))
      weights[bit] = slabWords << position;
  if (scopeOf(exchange) == Scope::Cluster && written)
    for (auto [position, bit] : llvm::enumerate(peersOf(thread, to)))
      weights[bit] = kPeerStride / wordBytes << position;

  Value address = thread.b.mul(thread.weigh(layout, weights), wordBytes);
  SmallVector<unsigned> steps = {0};
  for (int64_t bit : registerPartOf(placement.vector, layout))
    for (unsigned step : llvm::to_vector(steps))
      steps.push_back(
          step + (1U << (llvm::find(layout.getRegisters(), bit) - layout.getRegisters().begin())));
  for (unsigned r = 0; r < layout.getRegisterCount(); ++r)
    if ((r & steps.back()) == 0)
      access(llvm::map_to_vector(steps, [&](unsigned step) { return r + step; }), address,
             Thread::weighRegister(layout, r, weights) * wordBytes);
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
  forEachAccess(
      exchange, /*written=*/true, [&](ArrayRef<unsigned> registers, Value address, int64_t offset) {
        WriteOp::create(b, space, address, offset,
                        llvm::map_to_vector(registers, [&](unsigned r) { return words[r]; }));
      });
  BarrierOp::create(b, scope);
  forEachAccess(
      exchange, /*written=*/false,
      [&](ArrayRef<unsigned> registers, Value address, int64_t offset) {
        SmallVector<Type> types(registers.size(), words.front().getType());
        for (auto [r, word] : llvm::zip(
                 registers, ReadOp::create(b, types, Space::Shared, address, offset).getWords()))
          words[r] = word;
      });
  // A block's words are read by its own threads only.
  pending = std::min(scope, Scope::Block);
}

} // namespace

std::unique_ptr<Exchanges> Exchanges::forGpu(const Thread &thread) {
  return std::make_unique<GpuExchanges>(thread);
}

} // namespace ringsmith
