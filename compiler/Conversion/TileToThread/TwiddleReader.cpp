#include "compiler/Conversion/TileToThread/TwiddleReader.h"
#include "dialects/Support/NumberTheory.h"

using namespace mlir;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {

void TwiddleReader::keep(TwiddlesOp op) {
  auto bytesBelow = [&](unsigned high) {
    return twiddleBytesOf(thread.variant.body, op.getLayout(), op.getLow(), high,
                          thread.residues.rules());
  };
  auto buffer = op.getBuffer() ? op.getBuffer().getDefiningOp<SharedOp>() : SharedOp();
  for (unsigned bit = op.getLow(); bit < op.getHigh(); ++bit) {
    StageTwiddles stage(*this, op.getLayout(), bit, op.getInverse(), op);
    // Twiddles of two 8-byte words would take more registers than the fragment does.
    if (op.getInRegisters() && twiddleBytes(thread.residues.rules()) <= kWordBytes)
      stage.keepInRegisters();
    else if (buffer && bytesBelow(op.getHigh()) <= int64_t(buffer.getBytes()))
      stage.keepInShared(int64_t(buffer.getOffset()) + bytesBelow(bit));
  }
}

/// In the last stages each lane of a CPU's vector has its own twiddle, so those fill most of the
/// table. In 52 bits one instruction finds a twiddle from its quotient, and two would sort the
/// pairs.
static bool halvesTwiddles(const Thread &thread, unsigned bit) {
  modarith::Arithmetic rules = thread.residues.rules();
  return rules.width == modarith::kIfmaWidth && rules.hasQuotients() &&
         1U << bit < thread.settings.vectorLanes();
}

StageTwiddles::StageTwiddles(TwiddleReader &reader, LayoutAttr layout, unsigned bit, bool inverse,
                             TwiddlesOp source)
    : reader(reader), thread(reader.thread), b(thread.b), rules(thread.residues.rules()),
      source(source), kept(reader.kept[{source, bit}]), layout(layout), bit(bit), inverse(inverse),
      mirrored(inverse && !thread.basis.getCyclic()), isHalved(halvesTwiddles(thread, bit)) {
  SmallVector<int64_t> outside;
  for (int64_t above = bit + 1; above < thread.basis.getLogN(); ++above)
    (llvm::is_contained(layout.getRegisters(), above) ? order : outside).push_back(above);
  if (thread.settings.device.isGpu())
    vectorBits = std::min<size_t>(order.size(), llvm::Log2_32(kVectorBytes / twiddleBytes(rules)));
  outsideBits = outside.size();
  order.insert(order.begin() + vectorBits, outside.begin(), outside.end());
  localOrder = llvm::filter_to_vector(order, [&](int64_t above) {
    return (llvm::is_contained(layout.getRegisters(), above) ||
            llvm::is_contained(thread.blockThreadsOf(layout), above));
  });
}

Value StageTwiddles::multiply(Value x, unsigned r) {
  if (std::optional<uint64_t> exponent = knownExponent(r)) {
    if (*exponent == 0)
      return x;
    if (std::optional<unsigned> amount = shiftFor(*exponent))
      return thread.residues.make<modarith::ShiftOp>(x, *amount);
  }
  if (thread.settings.schedule.twiddles == TwiddleTables::Compact)
    return multiplyCompact(x, r);

  // Those that are kept are only the block's own, and are in the right direction.
  int64_t local = Thread::weighRegister(layout, r, positionsIn(localOrder));
  if (!kept.words.empty())
    return thread.residues.times(x, kept.words.at(local));
  int64_t position =
      kept.sharedStart ? local : Thread::weighRegister(layout, r, positionsIn(order));
  if (mirrored && !kept.sharedStart)
    position = (int64_t(1) << order.size()) - 1 - position;

  int64_t first = position >> vectorBits << vectorBits;
  Registers &words = loaded[first];
  if (words.empty() && kept.sharedStart)
    words = readShared(first, *kept.sharedStart);
  else if (words.empty())
    words = source && source.getShuffles() ? readByShuffle(first) : readDirectly(first);
  if (isHalved)
    return thread.residues.times(x, {thread.residues.constantOf(words.front()), words.front()});
  return thread.residues.times(
      x, ArrayRef(words).drop_front((position - first) * twiddleWords(rules)));
}

std::optional<uint64_t> StageTwiddles::knownExponent(unsigned r) const {
  if (outsideBits != 0)
    return std::nullopt;
  uint64_t exponent = mirrored ? thread.basis.getN() : 0;
  int64_t index = layout.getRegisterIndex(r) | int64_t(1) << bit;
  for (int64_t above = bit; above < thread.basis.getLogN(); ++above)
    exponent += (index >> above & 1) * twiddleExponent(thread.basis, bit, above, inverse);
  return exponent % thread.basis.getOrder();
}

/// Modulo 2^64 - 2^32 + 1 the roots of order up to 64 are powers of two, since 2 has order 192.
std::optional<unsigned> StageTwiddles::shiftFor(uint64_t exponent) const {
  SmallVector<uint64_t> roots;
  for (auto [q, root] : llvm::zip(thread.basis.getModuli(), thread.basis.getRoots()))
    if (q == kGoldilocks)
      roots.push_back(root);
  if (!rules.isGoldilocks() || !llvm::all_equal(roots))
    return std::nullopt;
  uint64_t twiddle = powMod(roots.front(), exponent, kGoldilocks);
  for (unsigned amount = 0; amount < 192; ++amount)
    if (powMod(2, amount, kGoldilocks) == twiddle)
      return amount;
  return std::nullopt;
}

/// The twiddle is root^e for an e below N. One table has the powers for the low half of e's bits
/// and one those for the high half, and x is multiplied by both.
Value StageTwiddles::multiplyCompact(Value x, unsigned r) {
  BasisAttr basis = thread.basis;
  SmallVector<int64_t> weights(basis.getLogN(), 0);
  for (int64_t above : order)
    weights[above] = int64_t(twiddleExponent(basis, bit, above, /*inverse=*/false));
  int64_t own = Thread::weighRegister(layout, r, weights);
  Value sum = b.add(thread.weigh(layout, weights), own);
  uint64_t base = twiddleExponent(basis, bit, bit, /*inverse=*/false);
  // -root^-e = root^(N - e) in a negacyclic ring, and root^-e is that in a cyclic one.
  Value exponent = inverse ? b.sub(b.number(basis.getN() - base), sum) : b.add(sum, base);

  unsigned half = basis.getLogN() / 2;
  for (auto [low, high] : {std::pair(0U, half), {half, basis.getLogN()}}) {
    // The exponents of a stage are multiples of 2^bit.
    if (high <= bit)
      continue;
    Registers &words = loaded[2 * own + (low != 0)];
    if (words.empty()) {
      Segment segment{0, llvm::map_to_vector<6>(llvm::seq(low, high),
                                                [](unsigned k) { return uint64_t(1) << k; })};
      Value position = b.bitAnd(b.shiftRight(exponent, low), segment.size() - 1);
      words = thread.readTable(
          thread.advance(reader.twiddles.emitTableAddress(thread), position, twiddleBytes(rules)),
          reader.twiddles.offsetOf(segment, thread.variant.arithmetic), twiddleWords(rules),
          rules.wordBytes());
    }
    x = thread.residues.times(x, words);
  }
  return x;
}

/// The weight of each index bit, in positions whose bits are these.
SmallVector<int64_t> StageTwiddles::positionsIn(ArrayRef<int64_t> bits) const {
  SmallVector<int64_t> weights(thread.basis.getLogN(), 0);
  for (auto [position, above] : llvm::enumerate(bits))
    weights[above] = int64_t(1) << position;
  return weights;
}

/// The stage's twiddles for the indices that have only these bits set.
Segment StageTwiddles::segmentOf(ArrayRef<int64_t> bits) const {
  auto exponentOf = [&](int64_t above) {
    return twiddleExponent(thread.basis, bit, above, inverse && !mirrored);
  };
  return {exponentOf(bit), llvm::map_to_vector<6>(bits, exponentOf), isHalved};
}

int64_t StageTwiddles::segmentOffset() const {
  return reader.twiddles.offsetOf(segmentOf(order), thread.variant.arithmetic);
}

Value StageTwiddles::tableAddress(Value position) const {
  Value table = reader.twiddles.emitTableAddress(thread);
  Value bytes = b.resize(b.mul(position, twiddleBytes(rules, isHalved)), 64);
  return mirrored ? b.sub(table, bytes) : b.add(table, bytes);
}

Registers StageTwiddles::readDirectly(int64_t position, Value extraBytes) {
  Value address = tableAddress(thread.weigh(layout, positionsIn(order)));
  if (extraBytes)
    address = thread.advance(address, extraBytes, 1);
  return thread.readTable(address, segmentOffset() + position * twiddleBytes(rules, isHalved),
                          twiddleWords(rules, isHalved) << vectorBits, rules.wordBytes());
}

/// Lanes that differ only in bits below the stage's need the same twiddles. Each loads a share.
Registers StageTwiddles::readByShuffle(int64_t position) {
  unsigned accessShift = vectorBits + outsideBits;
  SmallVector<int64_t> shareWeights(LayoutAttr::kLaneBits, 0);
  int64_t shares = 1;
  unsigned sharers = 0;
  unsigned owner = 0;
  for (auto [laneBit, indexBit] : llvm::enumerate(layout.getLanes())) {
    if (indexBit > bit || shares << accessShift >> order.size() != 0)
      continue;
    shareWeights[laneBit] = (shares << accessShift) * twiddleBytes(rules);
    sharers |= 1U << laneBit;
    owner |= (position >> accessShift & shares ? 1U : 0U) << laneBit;
    shares *= 2;
  }
  if (shares == 1)
    return readDirectly(position);

  Value lane = b.bitAnd(thread.id, 31);
  int64_t first = position & ~((shares - 1) << accessShift);
  Registers &own = loadedForOthers[first];
  if (own.empty())
    own = readDirectly(first, b.spread(lane, shareWeights));
  return thread.shuffle(own, b.bitOr(b.bitAnd(lane, ~sharers), owner));
}

Registers StageTwiddles::readShared(int64_t position, int64_t start) {
  Value address = b.mul(thread.weigh(layout, positionsIn(localOrder)), twiddleBytes(rules));
  SmallVector<Type> types(twiddleWords(rules) << vectorBits, thread.residues.bitsType());
  return Registers(
      ReadOp::create(b, types, Space::Shared, address, start + position * twiddleBytes(rules))
          .getWords());
}

/// The twiddle at a position among those of some index bits, counted in the stage's direction.
Registers StageTwiddles::readSegment(ArrayRef<int64_t> bits, bool hasBase, Value position) const {
  Segment segment = segmentOf(bits);
  segment.base *= hasBase;
  int64_t offset = reader.twiddles.offsetOf(segment, thread.variant.arithmetic);
  return thread.readTable(tableAddress(position),
                          offset + (mirrored ? (segment.size() - 1) * twiddleBytes(rules) : 0),
                          twiddleWords(rules), rules.wordBytes());
}

/// The stages with fewer twiddles than threads have little of the table.
bool StageTwiddles::generates() const {
  return TwiddlesOp(source).getGenerated() && rules.canEncode() &&
         localOrder.size() >= thread.blockThreadsOf(layout).size() &&
         localOrder.size() < order.size();
}

/// A twiddle's exponent is a sum over index bits. So it is the product of one for the bits that
/// vary in the block, from a table that all blocks share, and this one for the block's own bits.
Registers StageTwiddles::blockFactor() const {
  auto blockOrder = llvm::filter_to_vector(
      order, [&](int64_t above) { return !llvm::is_contained(localOrder, above); });
  return thread.residues.decode(
      readSegment(blockOrder, /*hasBase=*/false, thread.weigh(layout, positionsIn(blockOrder))));
}

void StageTwiddles::keepInShared(int64_t start) {
  kept.sharedStart = start;
  int64_t count = int64_t(1) << localOrder.size();
  int64_t threads = int64_t(1) << thread.blockThreadsOf(layout).size();
  SmallVector<int64_t> blockWeights = positionsIn(order);
  auto localWeights = llvm::map_to_vector(
      localOrder, [&](int64_t above) { return std::exchange(blockWeights[above], 0); });
  Value own = b.bitAnd(thread.id, threads - 1);
  Registers factor = generates() ? blockFactor() : Registers();
  auto fill = [&] {
    for (int64_t first = 0; first < count; first += threads) {
      Value entry = b.add(own, first);
      Registers words = generates() ? thread.residues.constantProduct(
                                          factor, readSegment(localOrder, /*hasBase=*/true, entry))
                                    : readSegment(order, /*hasBase=*/true,
                                                  b.add(b.spread(entry, localWeights),
                                                        thread.weigh(layout, blockWeights)));
      WriteOp::create(b, Space::Shared, b.mul(entry, twiddleBytes(rules)), start, words);
    }
  };
  count < threads ? b.when(b.less(own, count), fill) : fill();
}

void StageTwiddles::keepInRegisters() {
  Registers factor = generates() ? blockFactor() : Registers();
  ArrayRef<int64_t> bits = generates() ? localOrder : order;
  Value first = thread.weigh(layout, positionsIn(bits));
  for (unsigned r = 0; r < layout.getRegisterCount(); ++r) {
    Registers &words = kept.words[Thread::weighRegister(layout, r, positionsIn(localOrder))];
    if (!words.empty())
      continue;
    words = readSegment(bits, /*hasBase=*/true,
                        b.add(first, Thread::weighRegister(layout, r, positionsIn(bits))));
    if (generates())
      words = thread.residues.constantProduct(factor, words);
  }
}

} // namespace ringsmith
