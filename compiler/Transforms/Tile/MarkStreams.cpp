// tile-mark-streams, which Passes.td describes.
#include "compiler/Transforms/Tile/Accesses.h"
#include "compiler/Transforms/Tile/Passes.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

#define GEN_PASS_DEF_MARKSTREAMS
#include "compiler/Transforms/Tile/Passes.h.inc"

namespace {

/// Whether an access meets each of its words once.
bool isSinglePass(Access &access) {
  return access.instance && isa<LoadOp, StoreOp>(access.op) && access.view.getType().isPlain() &&
         llvm::all_of_zip(
             access.view.getStrides(), access.extents(),
             [](int64_t stride, int64_t extent) { return stride != 0 || extent == 1; });
}

/// The limbs of an operation's instances. The hint is the same for all of them.
struct Votes {
  int64_t unneeded = 0, needed = 0;

  bool streams() const { return unneeded > 2 * needed; }
};

int64_t limbsOf(ProgramOp program) {
  int64_t limbs = workspaceLimbsOf(program);
  for (Type buffer : program.getBody()->getArgumentTypes())
    limbs += cast<BufferType>(buffer).getLimbs();
  return limbs;
}

struct MarkStreamsPass : impl::MarkStreamsBase<MarkStreamsPass> {
  LogicalResult runOnProgram(ProgramOp program) override {
    const Device &device = settings().device;
    uint64_t bytes = limbsOf(program) * program.getBasis().getN() * settings().storageBytes;
    // A large cache is two halves, each of which keeps its own copy of what its side reads. Far
    // beyond the cache's size, nothing lasts from one launch to the next either way.
    uint64_t halves = 2 * (bytes >> 20) / std::max(device.cacheMebibytes, 1U);
    // A lone launch hands nothing on, and its caller may still find all operands in the cache.
    uint64_t least = llvm::hasNItemsOrMore(program.getOps<LaunchOp>(), 2) ? 1 : 2;
    if (!device.isGpu() || halves < least || halves >= 16)
      return success();

    std::vector<Access> accesses = accessesOf(program);
    llvm::MapVector<Operation *, Votes> streams;
    auto *first = accesses.data();
    for (Access &access : accesses) {
      while (first->launch < access.launch)
        ++first;
      // Only this launch and the next count: by a later one, the words have left the cache anyway.
      bool isNeeded = false;
      for (Access *other = first;
           other != accesses.data() + accesses.size() && other->launch <= access.launch + 1;
           ++other) {
        if (other->launch > access.launch)
          isNeeded |= other->overlaps(access);
        else if (other != &access)
          isNeeded |= other->view.getBuffer() == access.view.getBuffer() &&
                      other->begin() == access.begin() && !access.writes() && !other->writes() &&
                      other->view.getType() == access.view.getType();
      }
      Votes &votes = streams[access.op];
      if (access.instance)
        (isSinglePass(access) && !isNeeded ? votes.unneeded : votes.needed) +=
            access.instance.getDomain().getSize();
    }
    for (auto [op, votes] : streams) {
      if (auto load = dyn_cast<LoadOp>(op))
        load.setStreaming(votes.streams());
      else if (auto store = dyn_cast<StoreOp>(op))
        store.setStreaming(votes.streams());
    }
    return success();
  }
};

} // namespace
} // namespace ringsmith
