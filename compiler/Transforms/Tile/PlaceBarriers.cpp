// tile-place-barriers, which Passes.td describes.
#include "compiler/Transforms/Tile/Passes.h"
#include "compiler/Transforms/Tile/SharedMemory.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

#define GEN_PASS_DEF_PLACEBARRIERS
#include "compiler/Transforms/Tile/Passes.h.inc"

namespace {

SyncOp syncBefore(Operation *op, Reach reach) {
  OpBuilder b(op);
  return SyncOp::create(b, op->getLoc(), reach);
}

/// Deals a body's exchanges out to more buffers, as far as that costs no resident block. The
/// barrier of one exchange then also frees the buffer of the one before.
void alternateBuffers(BodyOp body, const BodyUse &use, const Device &device) {
  constexpr size_t kMaxBuffers = 3;
  // A barrier of fewer warps is cheap if many other blocks run beside theirs.
  constexpr unsigned kLeastThreads = 256;
  SmallVector<GetOp> gets;
  body.walk([&](GetOp get) { gets.push_back(get); });
  if (gets.empty() ||
      (body.getAnyLayout().getThreadCount() < kLeastThreads && takesWaves(body, use, device)) ||
      body.getCluster() > 1)
    return;
  auto bytes = int64_t(gets.front().getBuffer().getDefiningOp<SharedOp>().getBytes());
  SmallVector<Value> buffers = {gets.front().getBuffer()};
  size_t turn = 0;
  Reach before = reachOf(gets.front().getPut());
  for (GetOp get : llvm::drop_begin(gets)) {
    PutOp put = get.getPut();
    if (std::max(std::exchange(before, reachOf(put)), reachOf(put)) > Reach::Warp)
      ++turn;
    if (turn == buffers.size() && turn < kMaxBuffers && bytes <= spareSharedBytes(body, device))
      buffers.push_back(reserveShared(body, bytes));
    turn %= buffers.size();
    put.getBufferMutable().assign(buffers[turn]);
    get.getBufferMutable().assign(buffers[turn]);
  }
}

/// For each buffer, the threads that may still be reading the words that one thread will write.
class Readers {
public:
  void follow(Operation *op) {
    // A block's words are read by its own threads only.
    if (auto get = dyn_cast<GetOp>(op))
      widen(get.getBuffer(), std::min(reachOf(get.getPut()), Reach::Block));
    else if (auto sync = dyn_cast<SyncOp>(op); sync && sync.getReach() >= Reach::Block)
      reaches.clear();
  }

  /// The start of a turn also follows the end of the turn before.
  void enter(Operation *loop) {
    Readers atEnd;
    loop->walk([&](Operation *op) { atEnd.follow(op); });
    for (auto [buffer, reach] : atEnd.reaches)
      widen(buffer, reach);
  }

  std::optional<Reach> of(Value buffer) const {
    auto found = reaches.find(buffer);
    return found == reaches.end() ? std::nullopt : std::optional(found->second);
  }

private:
  void widen(Value buffer, Reach reach) {
    reaches[buffer] = std::max(reach, of(buffer).value_or(Reach::Warp));
  }

  DenseMap<Value, Reach> reaches;
};

void syncExchanges(BodyOp body) {
  body.walk([](GetOp get) { syncBefore(get, reachOf(get.getPut())); });
  Readers readers;
  if (body.getRepeat() > 1)
    readers.enter(body);
  body.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<LoopOp>(op))
      readers.enter(op);
    auto put = dyn_cast<PutOp>(op);
    // Another block's memory exists only once that block has started.
    if (put && (readers.of(put.getBuffer()) || reachOf(put) == Reach::Cluster))
      op = syncBefore(put,
                      std::max(readers.of(put.getBuffer()).value_or(Reach::Warp), reachOf(put)));
    readers.follow(op);
  });
}

void syncTwiddles(BodyOp body) {
  auto all = llvm::to_vector(body.getOps<TwiddlesOp>());
  if (llvm::any_of(all, [](TwiddlesOp twiddles) { return bool(twiddles.getBuffer()); }))
    syncBefore(all.back()->getNextNode(), Reach::Block);
}

/// A lane may receive words that its neighbour has fetched, and will fetch again.
void syncFetches(BodyOp body, unsigned storageBytes) {
  body.walk([&](ReceiveOp receive) {
    if (fetchLayoutOf(layoutOf(receive), storageBytes) == layoutOf(receive))
      return;
    syncBefore(receive, Reach::Warp);
    syncBefore(receive->getNextNode(), Reach::Warp);
  });
}

struct PlaceBarriersPass : impl::PlaceBarriersBase<PlaceBarriersPass> {
  LogicalResult runOnProgram(ProgramOp program) override {
    if (contains<SyncOp>(getOperation()))
      return mustPrecede(getArgument());
    auto uses = usesOfBodies(program);
    for (auto body : getOperation().getOps<BodyOp>()) {
      alternateBuffers(body, uses.lookup(body), settings().device);
      syncExchanges(body);
      syncTwiddles(body);
      syncFetches(body, settings().storageBytes);
    }
    return success();
  }
};

} // namespace
} // namespace ringsmith
