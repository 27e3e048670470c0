// tile-place-barriers, which Passes.td describes.
#include "compiler/Transforms/Tile/Passes.h"
#include "compiler/Transforms/Tile/SharedMemory.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

#define GEN_PASS_DEF_PLACEBARRIERS
#include "compiler/Transforms/Tile/Passes.h.inc"

namespace {

void syncBefore(Operation *op, Reach reach) {
  OpBuilder b(op);
  SyncOp::create(b, op->getLoc(), reach);
}

void syncExchanges(BodyOp body) {
  // A block's words are read by its own threads only.
  std::optional<Reach> widestReaders;
  body.walk([&](PutOp put) {
    widestReaders = std::max(widestReaders, std::optional(std::min(reachOf(put), Reach::Block)));
  });
  // The threads that may still be reading the words that will be written next. The first put in a
  // loop follows the last get of the turn before.
  std::optional<Reach> readers = body.getRepeat() > 1 ? widestReaders : std::nullopt;
  body.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<LoopOp>(op)) {
      readers = widestReaders;
    } else if (auto put = dyn_cast<PutOp>(op)) {
      // Another block's memory exists only once that block has started.
      if (readers || reachOf(put) == Reach::Cluster)
        syncBefore(put, std::max(readers.value_or(Reach::Warp), reachOf(put)));
    } else if (auto get = dyn_cast<GetOp>(op)) {
      syncBefore(get, reachOf(get.getPut()));
      readers = std::min(reachOf(get.getPut()), Reach::Block);
    }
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
  LogicalResult runOnProgram(ProgramOp /*program*/) override {
    if (contains<SyncOp>(getOperation()))
      return mustPrecede(getArgument());
    for (auto body : getOperation().getOps<BodyOp>()) {
      syncExchanges(body);
      syncTwiddles(body);
      syncFetches(body, settings().storageBytes);
    }
    return success();
  }
};

} // namespace
} // namespace ringsmith
