#include "compiler/Conversion/TileToThread/SharedAccess.h"
#include "compiler/Conversion/TileToThread/GlobalMemory.h"

using namespace mlir;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {

static int64_t offsetOf(Value buffer) {
  return int64_t(buffer.getDefiningOp<SharedOp>().getOffset());
}

/// Calls `access` with the registers, address and offset of each access to a placement.
static void forEachAccess(const Thread &thread, const Placement &placement, LayoutAttr layout,
                          int64_t wordBytes,
                          function_ref<void(ArrayRef<unsigned>, Value, int64_t)> access) {
  Value address = thread.b.mul(thread.weigh(layout, placement.weights), wordBytes);
  SmallVector<unsigned> steps = {0};
  for (int64_t bit : placement.vectorIn(layout))
    for (unsigned step : llvm::to_vector(steps))
      steps.push_back(
          step + (1U << (llvm::find(layout.getRegisters(), bit) - layout.getRegisters().begin())));
  for (unsigned r = 0; r < layout.getRegisterCount(); ++r)
    if ((r & steps.back()) == 0)
      access(llvm::map_to_vector(steps, [&](unsigned step) { return r + step; }), address,
             Thread::weighRegister(layout, r, placement.weights) * wordBytes);
}

static Registers readFragment(const Thread &thread, Value buffer, const Placement &placement,
                              LayoutAttr layout, unsigned wordBytes) {
  Registers words(layout.getRegisterCount());
  forEachAccess(thread, placement, layout, wordBytes,
                [&](ArrayRef<unsigned> registers, Value address, int64_t offset) {
                  SmallVector<Type> types(registers.size(), thread.b.getIntegerType(8 * wordBytes));
                  auto read = ReadOp::create(thread.b, types, Space::Shared, address,
                                             offsetOf(buffer) + offset);
                  for (auto [r, word] : llvm::zip(registers, read.getWords()))
                    words[r] = word;
                });
  return words;
}

void emitPut(const Thread &thread, const ExchangeArea &area, PutOp put, const Registers &words) {
  Placement placement = area.placementOf(put);
  int64_t wordBytes = thread.residues.rules().wordBytes();
  bool toPeers = reachOf(put) == Reach::Cluster;
  LayoutAttr to = put.getReader();
  if (toPeers)
    for (auto [position, bit] :
         llvm::enumerate(to.getThreads().drop_front(thread.blockThreadsOf(to).size())))
      placement.weights[bit] = kPeerStride / wordBytes << position;
  forEachAccess(thread, placement, layoutOf(put.getValue()), wordBytes,
                [&](ArrayRef<unsigned> registers, Value address, int64_t offset) {
                  WriteOp::create(
                      thread.b, toPeers ? Space::Peer : Space::Shared, address,
                      offsetOf(put.getBuffer()) + offset,
                      llvm::map_to_vector(registers, [&](unsigned r) { return words[r]; }));
                });
}

Registers emitGet(const Thread &thread, const ExchangeArea &area, GetOp get) {
  return readFragment(thread, get.getBuffer(), area.placementOf(get.getPut()), layoutOf(get),
                      thread.residues.rules().wordBytes());
}

/// Starts the copies from one of a fetch's views, or an empty group if it has no such view.
static void emitCopies(const Thread &thread, FetchOp fetch, unsigned index) {
  IntegerBuilder &b = thread.b;
  Value target = b.add(b.mul(thread.id, CopyOp::kBytes), offsetOf(fetch.getBuffer()));
  if (index >= fetch.getViews().size()) {
    CopyOp::create(b, b.number(0, 64), ArrayRef<int64_t>(), target);
    return;
  }
  unsigned bytes = thread.settings.storageBytes;
  LayoutAttr layout = fetchLayoutOf(cast<LayoutAttr>(fetch.getLayouts()[index]), bytes);
  SmallVector<int64_t> offsets;
  for (unsigned r = 0; r < layout.getRegisterCount(); r += CopyOp::kBytes / bytes)
    offsets.push_back(layout.getRegisterIndex(r) * bytes);
  CopyOp::create(b, firstAddress(thread, fetch.getViews()[index], thread.limb, layout), offsets,
                 target, fetch.getStreaming()[index]);
}

Value isLastTurn(const Thread &thread, LoopOp loop) {
  return thread.b.equal(thread.b.add(thread.axes.back(), 1),
                        thread.bindingWord(loop.getExtent(), 0));
}

void emitFetch(const Thread &thread, FetchOp fetch) {
  IntegerBuilder &b = thread.b;
  Thread ahead = thread;
  if (!fetch.getNextTurn()) {
    ahead.axes.push_back(b.number(0));
    return emitCopies(ahead, fetch, 0);
  }
  auto loop = cast<LoopOp>(fetch->getParentOp());
  Value turn = ahead.axes.back() = b.add(thread.axes.back(), 1);
  b.when(b.less(turn, thread.bindingWord(loop.getExtent(), 0)),
         [&] { emitCopies(ahead, fetch, 0); });
  b.when(isLastTurn(thread, loop), [&] { emitCopies(thread, fetch, 1); });
}

/// The words lie in the order of the fetch: 16 bytes of each thread, then the next 16 of each.
Registers emitReceive(const Thread &thread, ReceiveOp receive) {
  unsigned bytes = thread.settings.storageBytes;
  LayoutAttr fetched = fetchLayoutOf(layoutOf(receive), bytes);
  size_t vectorBits = llvm::Log2_32(CopyOp::kBytes / bytes);
  ArrayRef<int64_t> vector = fetched.getRegisters().take_front(vectorBits);
  ArrayRef<int64_t> copies = fetched.getRegisters().drop_front(vectorBits);
  Placement placement{SmallVector<int64_t>(thread.basis.getLogN(), 0), 1, llvm::to_vector(vector)};
  for (int64_t bit : llvm::concat<const int64_t>(vector, fetched.getThreads(), copies))
    placement.weights[bit] = std::exchange(placement.span, 2 * placement.span);
  Registers words = readFragment(thread, receive.getBuffer(), placement, layoutOf(receive), bytes);
  for (Value &word : words)
    word = wordFrom(thread, receive.getView(), word);
  return words;
}

} // namespace ringsmith
