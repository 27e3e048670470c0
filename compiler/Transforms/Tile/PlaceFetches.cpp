// tile-place-fetches, which Passes.td describes.
#include "compiler/Support/ByteProducts.h"
#include "compiler/Transforms/Tile/Passes.h"
#include "compiler/Transforms/Tile/SharedMemory.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

#define GEN_PASS_DEF_PLACEFETCHES
#include "compiler/Transforms/Tile/Passes.h.inc"

namespace {

/// The buffers of a body's fetches form a queue: a fragment is fetched as soon as the one that had
/// its buffer before has been received.
class FetchPlacer {
public:
  FetchPlacer(BodyOp body, LoopOp loop, unsigned storageBytes)
      : body(body), loop(loop), storageBytes(storageBytes), inLoop(loadsIn(*loop.getBody())) {
    if (loop->getParentOp() == body)
      after = loadsIn(llvm::make_range(std::next(loop->getIterator()), body.getBody()->end()));
    LayoutAttr layout = body.getAnyLayout();
    fragmentBytes = int64_t(layout.getThreadCount()) * layout.getRegisterCount() * storageBytes;
  }

  bool isPossible() const {
    return !inLoop.empty() && inLoop.size() <= thread::CopyOp::kMaxPending;
  }
  /// A loop's own loads run under its transform anyway. Those after it have no registers to wait
  /// in.
  bool hasManyLoadsAfter() const { return after.size() > inLoop.size(); }
  int64_t getBytes() const { return int64_t(inLoop.size()) * fragmentBytes; }

  void run() {
    size_t depth = inLoop.size();
    for (size_t i = 0; i < depth; ++i)
      buffers.push_back(reserveShared(body, fragmentBytes));
    OpBuilder b(firstPlace());
    for (size_t i = 0; i < depth; ++i)
      fetch(b, i, inLoop[i]);

    // The last turn fetches what follows the loop, or makes an empty group in its place.
    for (size_t i = 0; i < depth; ++i) {
      receive(b, i, inLoop[i], depth - 1);
      SmallVector<LoadOp> loads = {inLoop[i]};
      if (i < after.size()) {
        waitFor(b, after[i]);
        loads.push_back(after[i]);
      }
      fetch(b, i, loads, /*nextTurn=*/true);
    }

    for (auto [i, load] : llvm::enumerate(after)) {
      size_t groups = std::clamp(after.size(), depth, i + depth);
      receive(b, i % depth, load, groups - 1 - i);
      if (i + depth < after.size()) {
        waitFor(b, after[i + depth]);
        fetch(b, i % depth, after[i + depth]);
      }
    }
    for (LoadOp load : llvm::concat<LoadOp>(inLoop, after))
      load.erase();
  }

private:
  SmallVector<LoadOp> loadsIn(auto &&operations) const {
    SmallVector<LoadOp> loads;
    for (Operation &op : operations)
      if (auto load = dyn_cast<LoadOp>(op); load && !load.getView().getType().isPermuted() &&
                                            load.getView().getType().getRepeatBits() == 0 &&
                                            fetchLayoutOf(layoutOf(load), storageBytes))
        loads.push_back(load);
    return loads;
  }

  /// Waits here too, if the body's wait lies between here and a load.
  void waitFor(OpBuilder &b, LoadOp load) {
    Operation *here = body.getBody()->findAncestorOpInBlock(*b.getInsertionPoint());
    if (!hasWaited && llvm::any_of(body.getOps<WaitOp>(), [&](WaitOp wait) {
          return here->isBeforeInBlock(wait) && wait->isBeforeInBlock(load);
        })) {
      WaitOp::create(b, load.getLoc());
      hasWaited = true;
    }
  }

  /// The first turn's fetches run while the block makes its twiddles.
  Operation *firstPlace() {
    auto start = llvm::find_if_not(*body.getBody(), llvm::IsaPred<SharedOp>);
    bool isFirst = loop->getParentOp() == body &&
                   std::all_of(start, loop->getIterator(), llvm::IsaPred<TwiddlesOp>);
    return isFirst ? &*start : loop;
  }

  void fetch(OpBuilder &b, size_t buffer, ArrayRef<LoadOp> loads, bool nextTurn = false) {
    SmallVector<Value> views;
    SmallVector<Attribute> layouts;
    SmallVector<bool> streaming;
    for (LoadOp load : loads) {
      views.push_back(load.getView());
      layouts.push_back(layoutOf(load));
      streaming.push_back(load.getStreaming());
    }
    FetchOp::create(b, loads.front()->getLoc(), buffers[buffer], views, b.getArrayAttr(layouts),
                    streaming, nextTurn);
  }

  void receive(OpBuilder &b, size_t buffer, LoadOp load, size_t pending) {
    b.setInsertionPoint(load);
    AwaitFetchesOp::create(b, load.getLoc(), pending);
    load.replaceAllUsesWith(
        ReceiveOp::create(b, load.getLoc(), load.getType(), load.getView(), buffers[buffer])
            .getResult());
  }

  BodyOp body;
  LoopOp loop;
  unsigned storageBytes;
  SmallVector<LoadOp> inLoop, after;
  int64_t fragmentBytes = 0;
  SmallVector<Value> buffers;
  bool hasWaited = false;
};

/// The body's loop with butterflies, if it has just one.
LoopOp loopOf(BodyOp body) {
  SetVector<Operation *> loops;
  body.walk([&](StagesOp stages) {
    if (auto loop = dyn_cast<LoopOp>(stages->getParentOp()))
      loops.insert(loop);
  });
  return loops.size() == 1 ? cast<LoopOp>(loops.front()) : LoopOp();
}

void fetchOperands(BodyOp body, LoopOp loop, const BodyUse &use, const Settings &settings) {
  FetchPlacer placer(body, loop, settings.storageBytes);
  bool pays = placer.hasManyLoadsAfter() && takesWaves(body, use, settings.device) &&
              placer.getBytes() <= spareSharedBytes(body, settings.device);
  LoadPath path =
      choiceFor(body, settings.schedule).loads.value_or(pays ? LoadPath::Async : LoadPath::Direct);
  if (placer.isPossible() && path == LoadPath::Async)
    placer.run();
}

/// A warp that reads its entries from the table waits for them at every quad of targets.
void fetchEntries(BodyOp body, const BodyUse &use, const Settings &settings) {
  std::optional<LoadPath> path = choiceFor(body, settings.schedule).loads;
  unsigned copyBytes = body.getAnyLayout().getThreadCount() * kVectorBytes;
  for (auto mix : body.getOps<MixOp>()) {
    int64_t quadBytes = stepsOf(mix.getMatrix().getType()).matrixBytes(use.maxWordBytes);
    auto bytes =
        int64_t(llvm::alignTo(quadBytes * llvm::divideCeil(use.maxLimbs, kQuad), copyBytes));
    if (!mix.getEntries() &&
        (path ? path == LoadPath::Async : bytes <= spareSharedBytes(body, settings.device)))
      mix.getEntriesMutable().assign(reserveShared(body, bytes));
  }
}

struct PlaceFetchesPass : impl::PlaceFetchesBase<PlaceFetchesPass> {
  LogicalResult runOnProgram(ProgramOp program) override {
    if (settings().device.architecture < Device::kFirstWithAsyncCopies)
      return success();
    for (auto &[each, use] : usesOfBodies(program)) {
      BodyOp body = each;
      if (body.walksLimbs() && body.getAnyLayout().hasLimbsInLanes())
        fetchEntries(body, use, settings());
      else if (LoopOp loop = loopOf(body);
               loop && body.getCluster() == 1 && body.getRepeat() == 1 && !contains<FetchOp>(body))
        fetchOperands(body, loop, use, settings());
    }
    return success();
  }
};

} // namespace
} // namespace ringsmith
