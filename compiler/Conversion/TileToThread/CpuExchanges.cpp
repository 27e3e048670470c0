#include "compiler/Conversion/TileToThread/CpuExchanges.h"

using namespace mlir;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {

constexpr int64_t kPageBytes = 4096;

/// The length of the aligned runs of threads that hold the same words in both layouts.
static int64_t threadsThatMeet(LayoutAttr from, LayoutAttr to) {
  size_t bits = from.getThreads().size();
  while (bits > 0 && from.getThreads()[bits - 1] == to.getThreads()[bits - 1])
    --bits;
  return int64_t(1) << bits;
}

CpuExchanges::CpuExchanges(const Thread &thread)
    : thread(thread), b(thread.b), weights(thread.basis.getLogN(), 0) {
  LayoutAttr layout = BodyOp(thread.variant.body).getAnyLayout();
  lanes = vectorLanesOf(layout, thread.settings);
  // A line of padding in each page keeps strides out of a single set of the cache.
  areaBytes = thread.variant.arithmetic.getRules().wordBytes();
  for (auto [bit, weight] : llvm::enumerate(weights)) {
    if (llvm::is_contained(layout.getBlocks(), bit))
      continue;
    weight = areaBytes == kPageBytes ? kPageBytes + kCacheLineBytes : areaBytes;
    areaBytes = 2 * weight;
  }
  areaBytes = int64_t(llvm::alignTo(areaBytes, kCacheLineBytes)) + kCacheLineBytes;
}

void CpuExchanges::emit(ArrayRef<ExchangeOp> exchanges, MutableArrayRef<Registers> values) {
  SmallVector<std::pair<size_t, size_t>> numbersAndAreas;
  SmallVector<size_t> written;
  int64_t meeting = lanes;
  for (auto [number, each] : llvm::enumerate(exchanges)) {
    LayoutAttr from = layoutOf(ExchangeOp(each).getInput());
    LayoutAttr to = layoutOf(each->getResult(0));
    if (staysInVector(from, to)) {
      values[number] = swapLanes(values[number], from, to);
      continue;
    }
    size_t area = written.emplace_back(areaFor(from, written));
    numbersAndAreas.emplace_back(number, area);
    meeting = std::max(meeting, threadsThatMeet(from, to));
    Value address = thread.weigh(from, weights);
    for (auto [r, word] : llvm::enumerate(values[number]))
      WriteOp::create(b, Space::Shared, address, offsetOf(area, from, r), word);
  }
  if (written.empty())
    return;

  BarrierOp::create(b, Scope::Block, b.getI64IntegerAttr(meeting));
  if (meeting == BodyOp(thread.variant.body).getAnyLayout().getThreadCount())
    llvm::fill(readers, LayoutAttr());
  for (auto [number, area] : numbersAndAreas) {
    LayoutAttr to = readers[area] = layoutOf(exchanges[number]->getResult(0));
    Value address = thread.weigh(to, weights);
    for (auto [r, word] : llvm::enumerate(values[number]))
      word = ReadOp::create(b, word.getType(), Space::Shared, address, offsetOf(area, to, r))
                 .getResult(0);
  }
}

int64_t CpuExchanges::offsetOf(size_t area, LayoutAttr layout, unsigned r) const {
  return int64_t(area) * areaBytes + Thread::weighRegister(layout, r, weights);
}

/// An area in which no thread can overwrite what another has yet to read.
size_t CpuExchanges::areaFor(LayoutAttr writer, ArrayRef<size_t> taken) {
  for (auto [area, reader] : llvm::enumerate(readers))
    if ((!reader || reader == writer) && !llvm::is_contained(taken, area))
      return area;
  readers.emplace_back();
  return readers.size() - 1;
}

bool CpuExchanges::staysInVector(LayoutAttr from, LayoutAttr to) const {
  return threadsThatMeet(from, to) <= lanes &&
         llvm::all_of_zip(from.getThreads(), to.getThreads(), [&](int64_t had, int64_t wanted) {
           return had == wanted || llvm::is_contained(from.getRegisters(), wanted);
         });
}

Registers CpuExchanges::swapLanes(Registers words, LayoutAttr from, LayoutAttr to) {
  SmallVector<int64_t> distances(weights.size(), 0);
  for (auto [position, bit] : llvm::enumerate(from.getRegisters()))
    distances[bit] = int64_t(1) << position;
  for (auto [lane, had, wanted] : llvm::enumerate(from.getThreads(), to.getThreads())) {
    if (had == wanted)
      continue;
    int64_t distance = distances[had] = distances[wanted];
    for (size_t r = 0; r < words.size(); ++r) {
      if (r & distance)
        continue;
      auto swap = SwapOp::create(b, words[r], words[r + distance], lane);
      words[r] = swap.getNewX();
      words[r + distance] = swap.getNewY();
    }
  }
  return llvm::map_to_vector<16>(llvm::seq<unsigned>(words.size()), [&](unsigned r) {
    return words[Thread::weighRegister(to, r, distances)];
  });
}

} // namespace ringsmith
