#include "compiler/Support/SharedLayout.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

/// The leading bits of a vector that lie in a layout's registers.
static ArrayRef<int64_t> registerPartOf(ArrayRef<int64_t> vector, LayoutAttr layout) {
  return vector.take_while(
      [&](int64_t bit) { return llvm::is_contained(layout.getRegisters(), bit); });
}

/// The index bits that vary among the words which the banks serve at once: those of one access, and
/// those of as many lanes as fill 128 bytes.
static SmallVector<int64_t> bankBitsOf(LayoutAttr layout, ArrayRef<int64_t> vector, int64_t banks) {
  SmallVector<int64_t> bits(registerPartOf(vector, layout));
  llvm::append_range(bits, layout.getLanes().take_front(llvm::Log2_64(banks) - bits.size()));
  return bits;
}

ArrayRef<int64_t> Placement::vectorIn(LayoutAttr layout) const {
  return registerPartOf(vector, layout);
}

Reach reachOf(BodyOp body, LayoutAttr from, LayoutAttr to) {
  size_t inBlock = blockThreadsOf(body, from).size();
  if (from.getThreads().drop_front(inBlock) != to.getThreads().drop_front(inBlock))
    return Reach::Cluster;
  bool hasWarps = from.getLanes().size() == LayoutAttr::kLaneBits;
  return hasWarps && from.getWarps() == to.getWarps() ? Reach::Warp : Reach::Block;
}

Reach reachOf(PutOp put) {
  return reachOf(put->getParentOfType<BodyOp>(), layoutOf(put.getValue()), put.getReader());
}

ExchangeArea::ExchangeArea(BodyOp body, int64_t wordBytes) : body(body), wordBytes(wordBytes) {
  body.walk([&](PutOp put) {
    int64_t &words = reachOf(put) == Reach::Warp ? slabWords : areaWords;
    words = std::max(words, int64_t(llvm::alignTo(placeAmongMeetingThreads(put).span,
                                                  kVectorBytes / wordBytes)));
  });
  size_t threads = size_t(1) << blockThreadsOf(body, body.getAnyLayout()).size();
  areaWords = std::max(areaWords, slabWords * int64_t(threads >> LayoutAttr::kLaneBits));
}

Placement ExchangeArea::placementOf(PutOp put) const {
  Placement placement = placeAmongMeetingThreads(put);
  if (reachOf(put) == Reach::Warp)
    for (auto [position, bit] :
         llvm::enumerate(blockThreadsOf(body, put.getReader()).drop_front(LayoutAttr::kLaneBits)))
      placement.weights[bit] = slabWords << position;
  return placement;
}

/// The vector that takes the fewest accesses, among those whose bits vary on both sides among the
/// words that the banks serve at once. Any other would leave banks unused.
SmallVector<int64_t> ExchangeArea::chooseVector(PutOp put) const {
  std::array<LayoutAttr, 2> sides = {layoutOf(put.getValue()), put.getReader()};
  auto accessesOf = [&](ArrayRef<int64_t> vector) {
    unsigned accesses = 0;
    for (LayoutAttr side : sides) {
      SmallVector<int64_t> varying = bankBitsOf(side, vector, kBankBytes / wordBytes);
      if (!llvm::all_of(vector, [&](int64_t bit) { return llvm::is_contained(varying, bit); }))
        return UINT_MAX;
      accesses += side.getRegisterCount() >> registerPartOf(vector, side).size();
    }
    return accesses;
  };
  SmallVector<int64_t> best;
  // Pairs of 8-byte words save fewer instructions than their alignment costs in moves.
  if (reachOf(put) == Reach::Cluster || wordBytes > 4)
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
Placement ExchangeArea::placeAmongMeetingThreads(PutOp put) const {
  int64_t banks = kBankBytes / wordBytes;
  LayoutAttr to = put.getReader();
  // Words are written into the memory of the warp or block that will read them.
  SmallVector<int64_t> bits(reachOf(put) == Reach::Warp ? to.getLanes() : blockThreadsOf(body, to));
  llvm::append_range(bits, to.getRegisters());
  Placement placement{SmallVector<int64_t>(to.getRegisters().size() + to.getThreads().size() +
                                               to.getBlocks().size(),
                                           0),
                      1, chooseVector(put)};
  SmallVector<int64_t> writers = bankBitsOf(layoutOf(put.getValue()), placement.vector, banks);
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

int64_t twiddleBytesOf(BodyOp body, LayoutAttr layout, unsigned low, unsigned high,
                       const modarith::Arithmetic &rules) {
  int64_t bytes = 0;
  for (unsigned bit = low; bit < high; ++bit) {
    auto isAbove = [&](int64_t other) { return other > bit; };
    size_t above = llvm::count_if(layout.getRegisters(), isAbove) +
                   llvm::count_if(blockThreadsOf(body, layout), isAbove);
    bytes += std::max(rules.constantWords() * rules.wordBytes() << above, kVectorBytes);
  }
  return bytes;
}

/// The low index bits that lanes hold trade places with register bits, which go to the top lanes.
LayoutAttr fetchLayoutOf(LayoutAttr receiver, unsigned storageBytes) {
  int64_t vectorBits = llvm::Log2_32(kVectorBytes / storageBytes);
  auto isHigh = [&](int64_t bit) { return bit >= vectorBits; };
  auto threads = llvm::filter_to_vector(receiver.getLanes(), isHigh);
  auto spare = llvm::filter_to_vector(receiver.getRegisters(), isHigh);
  size_t traded = receiver.getLanes().size() - threads.size();
  if (traded > spare.size() || receiver.getLanes().size() < LayoutAttr::kLaneBits ||
      !llvm::all_of(llvm::concat<const int64_t>(receiver.getWarps(), receiver.getBlocks()), isHigh))
    return {};
  llvm::append_range(threads, ArrayRef(spare).take_front(traded));
  llvm::append_range(threads, receiver.getWarps());
  auto registers = llvm::to_vector(llvm::seq(vectorBits));
  llvm::append_range(registers, ArrayRef(spare).drop_front(traded));
  return LayoutAttr::get(receiver.getContext(), registers, threads, receiver.getBlocks());
}

} // namespace ringsmith
