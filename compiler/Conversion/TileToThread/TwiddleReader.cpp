#include "compiler/Conversion/TileToThread/TwiddleReader.h"
#include "dialects/Support/NumberTheory.h"

using namespace mlir;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {

/// The row pass has a twiddle for each word. Unless several polynomials share it, that table costs
/// as much traffic as they do, so a block does better to generate its part. A copy of the part pays
/// if the first stages would otherwise wait for it, as an inverse's do. An exchange takes about as
/// much shared memory as either, so a part within a sixth of it leaves room for three blocks.
static TwiddlePath usualPath(const Thread &thread) {
  BodyOp body = thread.variant.body;
  StagesOp first;
  body.walk([&](StagesOp stages) { first = first ? first : stages; });
  LayoutAttr layout = body.getAnyLayout();
  bool isRows = body.getShape().getPass() == programOf(body).getPasses().size() - 1;
  unsigned bytes =
      layout.getThreadCount() * layout.getRegisterCount() * twiddleBytes(thread.residues.rules());
  const Device &device = thread.settings.device;
  if (!device.isGpu() || !isRows || !first || bytes > device.sharedBytes / 6)
    return TwiddlePath::Direct;
  int64_t sharers = thread.variants.maxPolynomials(body) * first.getNumResults();
  bool loops = first->getParentOfType<LoopOp>();
  if (thread.residues.rules().canEncode() && (loops || sharers <= 2))
    return TwiddlePath::Generated;
  return loops || first.getInverse() ? TwiddlePath::Shared : TwiddlePath::Direct;
}

TwiddleReader::TwiddleReader(const Thread &thread, Twiddles &twiddles, int64_t sharedStart)
    : thread(thread), twiddles(twiddles), sharedEnd(sharedStart) {
  const Schedule &schedule = thread.settings.schedule;
  BodyOp body = thread.variant.body;
  path = schedule.twiddlePath.at(body.getShape().getPass()).value_or(usualPath(thread));
  bool wholeWarps = body.getAnyLayout().getLanes().size() == LayoutAttr::kLaneBits;
  if (!needsTwiddles(body) || schedule.twiddles == TwiddleTables::Compact || !wholeWarps ||
      body.isStaged())
    path = TwiddlePath::Direct;
  generates = path == TwiddlePath::Generated && thread.residues.rules().canEncode();
  if (path == TwiddlePath::Generated)
    path = TwiddlePath::Shared;
  if (path == TwiddlePath::Shared)
    copiesEnd = BarrierOp::create(thread.b, Scope::Block);
}

/// In the last stages each lane of a CPU's vector has its own twiddle, so those fill most of the
/// table. In 52 bits one instruction finds a twiddle from its quotient, and two would sort the
/// pairs.
static bool halvesTwiddles(const Thread &thread, unsigned bit) {
  modarith::Arithmetic rules = thread.residues.rules();
  return rules.width == modarith::kIfmaWidth && rules.hasQuotients() &&
         1U << bit < thread.settings.vectorLanes();
}

StageTwiddles::StageTwiddles(TwiddleReader &reader, LayoutAttr layout, unsigned bit, bool inverse)
    : reader(reader), thread(reader.thread), b(thread.b), rules(thread.residues.rules()),
      layout(layout), bit(bit), inverse(inverse), mirrored(inverse && !thread.basis.getCyclic()),
      isHalved(halvesTwiddles(thread, bit)) {
  SmallVector<int64_t> outside;
  for (int64_t above = bit + 1; above < thread.basis.getLogN(); ++above)
    (llvm::is_contained(layout.getRegisters(), above) ? order : outside).push_back(above);
  if (thread.settings.device.isGpu())
    vectorBits = std::min<size_t>(order.size(), llvm::Log2_32(kVectorBytes / twiddleBytes(rules)));
  outsideBits = outside.size();
  order.insert(order.begin() + vectorBits, outside.begin(), outside.end());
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

  // A copy in shared memory has only the block's own twiddles, and has them in the right direction.
  bool shared = reader.path == TwiddlePath::Shared;
  auto bits = llvm::filter_to_vector(order, [&](int64_t above) {
    return !shared || llvm::is_contained(layout.getRegisters(), above) ||
           llvm::is_contained(thread.blockThreadsOf(layout), above);
  });
  int64_t position = Thread::weighRegister(layout, r, positionsIn(bits));
  if (mirrored && !shared)
    position = (int64_t(1) << order.size()) - 1 - position;

  int64_t first = position >> vectorBits << vectorBits;
  Registers &words = loaded[first];
  if (words.empty() && shared)
    words = readShared(bits, first);
  else if (words.empty())
    words = reader.path == TwiddlePath::Shuffle ? readByShuffle(first) : readDirectly(first);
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

Registers StageTwiddles::readShared(ArrayRef<int64_t> localOrder, int64_t position) {
  int64_t start = copyToShared(localOrder);
  Value address = b.mul(thread.weigh(layout, positionsIn(localOrder)), twiddleBytes(rules));
  SmallVector<Type> types(twiddleWords(rules) << vectorBits, thread.residues.bitsType());
  return Registers(
      ReadOp::create(b, types, Space::Shared, address, start + position * twiddleBytes(rules))
          .getWords());
}

/// A twiddle's exponent is a sum over index bits. So it is the product of one for the bits that
/// vary in the block, from a table that all blocks share, and one for the block's own bits.
void StageTwiddles::generate(ArrayRef<int64_t> localOrder, int64_t start) {
  int64_t bytes = twiddleBytes(rules);
  auto read = [&](ArrayRef<int64_t> bits, bool hasBase, Value position) {
    Segment segment = segmentOf(bits);
    segment.base *= hasBase;
    int64_t offset = reader.twiddles.offsetOf(segment, thread.variant.arithmetic);
    return thread.readTable(tableAddress(position),
                            offset + (mirrored ? (segment.size() - 1) * bytes : 0),
                            twiddleWords(rules), rules.wordBytes());
  };
  auto blockOrder = llvm::filter_to_vector(
      order, [&](int64_t above) { return !llvm::is_contained(localOrder, above); });
  Registers factor = thread.residues.decode(
      read(blockOrder, /*hasBase=*/false, thread.weigh(layout, positionsIn(blockOrder))));
  int64_t threads = int64_t(1) << thread.blockThreadsOf(layout).size();
  for (int64_t first = 0; first < int64_t(1) << localOrder.size(); first += threads) {
    Value entry = b.add(b.bitAnd(thread.id, threads - 1), first);
    Registers words =
        thread.residues.constantProduct(factor, read(localOrder, /*hasBase=*/true, entry));
    WriteOp::create(b, Space::Shared, b.mul(entry, bytes), start, words);
  }
}

/// The block's threads copy its twiddles together, once, before it waits for its operands.
int64_t StageTwiddles::copyToShared(ArrayRef<int64_t> localOrder) {
  auto [copy, isNew] = reader.copies.try_emplace({bit, inverse, llvm::to_vector(localOrder)},
                                                 llvm::alignTo(reader.sharedEnd, kVectorBytes));
  if (!isNew)
    return copy->second;
  int64_t count = int64_t(1) << localOrder.size();
  int64_t bytes = twiddleBytes(rules);
  int64_t threads = int64_t(1) << thread.blockThreadsOf(layout).size();
  reader.sharedEnd = copy->second + count * bytes;

  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(reader.copiesEnd);
  // The stages with fewer twiddles than threads have little of the table.
  if (reader.generates && count >= threads && localOrder.size() < order.size()) {
    generate(localOrder, copy->second);
    return copy->second;
  }
  int64_t offset = segmentOffset() + (mirrored ? ((int64_t(1) << order.size()) - 1) * bytes : 0);
  SmallVector<int64_t> blockWeights = positionsIn(order);
  auto localWeights = llvm::map_to_vector(
      localOrder, [&](int64_t above) { return std::exchange(blockWeights[above], 0); });
  Value own = b.bitAnd(thread.id, threads - 1);
  b.when(b.less(own, count), [&] {
    for (int64_t first = 0; first < count; first += threads) {
      Value entry = b.add(own, first);
      Value position = b.add(b.spread(entry, localWeights), thread.weigh(layout, blockWeights));
      WriteOp::create(
          b, Space::Shared, b.mul(entry, bytes), copy->second,
          thread.readTable(tableAddress(position), offset, twiddleWords(rules), rules.wordBytes()));
    }
  });
  return copy->second;
}

} // namespace ringsmith
