// tile-shorten-lifetimes, which Passes.td describes.
#include "compiler/Transforms/Thread/Passes.h"

using namespace mlir;
using namespace ringsmith::thread;

namespace ringsmith {
namespace {

bool mayOverlap(ReadOp read, WriteOp write) {
  if (read.getSpace() != write.getSpace())
    return false;
  return read.getAddress() != write.getAddress() || read.getOffset() == write.getOffset() ||
         read.getNumResults() > 1 || write.getWords().size() > 1;
}

class Reorderer {
public:
  explicit Reorderer(Block &block) : block(block) {}

  void run() {
    SmallVector<Operation *> fixed;
    for (Operation &op : block) {
      size_t position = positions.size();
      positions[&op] = position;
      auto read = dyn_cast<ReadOp>(op);
      if (read && read.getSpace() != Space::Table)
        reads.push_back(read);
      else if (op.getNumRegions() > 0 || op.getNumResults() == 0)
        fixed.push_back(&op);
    }
    // A read stays after the writes before it, since whatever needs it came later still.
    for (Operation *op : fixed) {
      SmallVector<Operation *> needed;
      collect(op, needed);
      auto write = dyn_cast<WriteOp>(op);
      for (ReadOp read : reads)
        if (positions[read] < positions[op] && !isa<PrefetchOp>(op) &&
            (!write || mayOverlap(read, write)))
          collect(read, needed);
      llvm::erase_if(reads, [&](ReadOp read) { return taken.contains(read); });
      llvm::sort(needed, [&](auto *x, auto *y) { return positions[x] < positions[y]; });
      for (Operation *each : needed)
        if (!isa<ReadOp>(each) || !isNeededBefore(each, op))
          place(each);
    }
  }

private:
  /// Whether a read can wait for a user that comes before `root`.
  bool isNeededBefore(Operation *read, Operation *root) {
    return llvm::any_of(read->getUsers(), [&](Operation *user) {
      return taken.contains(user) && positions[user] <= positions[root];
    });
  }

  void forEachSource(Operation *op, function_ref<void(Operation *)> visit) {
    op->walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        if (Operation *source = operand.getDefiningOp(); source && source->getBlock() == &block)
          visit(source);
    });
  }

  void collect(Operation *root, SmallVector<Operation *> &needed) {
    size_t next = needed.size();
    auto take = [&](Operation *op) {
      if (taken.insert(op).second)
        needed.push_back(op);
    };
    for (take(root); next < needed.size(); ++next)
      forEachSource(needed[next], take);
  }

  void place(Operation *op) {
    if (!placed.insert(op).second)
      return;
    forEachSource(op, [&](Operation *source) { place(source); });
    op->moveBefore(&block, block.end());
  }

  Block &block;
  DenseMap<Operation *, size_t> positions;
  SmallVector<ReadOp> reads;
  DenseSet<Operation *> taken, placed;
};

} // namespace

#define GEN_PASS_DEF_SHORTENLIFETIMES
#include "compiler/Transforms/Thread/Passes.h.inc"

namespace {

struct ShortenLifetimesPass : impl::ShortenLifetimesBase<ShortenLifetimesPass> {
  LogicalResult run(ModuleOp module) override {
    if (settings().device.isGpu())
      return success();
    SmallVector<Block *> blocks;
    module.walk([&](Operation *op) {
      if (isThreadLoop(op))
        blocks.push_back(&op->getRegion(0).front());
    });
    for (Block *block : blocks)
      Reorderer(*block).run();
    return success();
  }
};

} // namespace
} // namespace ringsmith
