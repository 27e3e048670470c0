#include "compiler/Distribute/Exchanges.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

Scope Exchanges::scopeOf(ExchangeOp exchange) const {
  LayoutAttr from = layoutOf(exchange.getInput());
  bool hasWarps = isGpu && from.getLanes().size() == LayoutAttr::kLaneBits;
  return hasWarps && from.getWarps() == layoutOf(exchange).getWarps() ? Scope::Warp : Scope::Block;
}

Exchanges::Exchanges(const Thread &thread)
    : thread(thread), isGpu(thread.settings.device.isGpu()),
      wordBytes(thread.variant.arithmetic.getRules().wordBytes()) {
  BodyOp body = thread.variant.body;
  body.walk([&](ExchangeOp exchange) {
    Scope scope = scopeOf(exchange);
    widestScope = std::max(widestScope.value_or(scope), scope);
    int64_t &words = scope == Scope::Warp ? slabWords : areaWords;
    words = std::max(words, place(exchange).span);
  });
  areaWords = std::max(areaWords, slabWords << body.getAnyLayout().getWarps().size());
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

void Exchanges::forEachWord(ExchangeOp exchange, LayoutAttr layout, size_t number,
                            function_ref<void(unsigned, Value, int64_t)> access) {
  SmallVector<int64_t> weights = place(exchange).weights;
  if (scopeOf(exchange) == Scope::Warp)
    for (auto [position, bit] : llvm::enumerate(layout.getWarps()))
      weights[bit] = slabWords << position;
  auto area = int64_t(2 * number + side);
  areaCount = std::max(areaCount, area + 1);
  Value address = thread.b.mul(thread.weigh(layout, weights), wordBytes);
  for (unsigned r = 0; r < layout.getRegisterCount(); ++r)
    access(r, address, (area * areaWords + Thread::weighRegister(layout, r, weights)) * wordBytes);
}

void Exchanges::emit(ArrayRef<ExchangeOp> exchanges, MutableArrayRef<Registers> values) {
  size_t together = isGpu ? 1 : exchanges.size();
  for (size_t first = 0; first < exchanges.size(); first += together)
    emitTogether(exchanges.slice(first, together), values.slice(first, together));
}

void Exchanges::emitTogether(ArrayRef<ExchangeOp> exchanges, MutableArrayRef<Registers> values) {
  IntegerBuilder &b = thread.b;
  const Residues &residues = thread.residues;
  Scope scope = scopeOf(exchanges.front());
  SmallVector<FlatSymbolRefAttr> channels;
  for (Registers &words : values) {
    channels.push_back(thread.channels.fresh());
    for (Value &word : words)
      word = residues.pack(word, channels.back());
  }

  if (pending)
    BarrierOp::create(b, std::max(*pending, scope));
  for (auto [number, exchange] : llvm::enumerate(exchanges))
    forEachWord(exchange, layoutOf(exchange->getOperand(0)), number,
                [&](unsigned r, Value address, int64_t offset) {
                  WriteOp::create(b, Space::Shared, address, offset, values[number][r]);
                });
  BarrierOp::create(b, scope);
  for (auto [number, exchange] : llvm::enumerate(exchanges))
    forEachWord(exchange, layoutOf(exchange->getResult(0)), number,
                [&](unsigned r, Value address, int64_t offset) {
                  auto read = ReadOp::create(b, residues.bitsType(), Space::Shared, address, offset);
                  values[number][r] = residues.unpack(read.getResult(0), channels[number]);
                });

  pending = isGpu ? std::optional(scope) : std::nullopt;
  side = isGpu ? 0 : 1 - side;
}

} // namespace ringsmith
