// tile-plan-buffers, which Passes.td describes.
#include "compiler/Transforms/Tile/Accesses.h"
#include "compiler/Transforms/Tile/Passes.h"

#include "llvm/ADT/BitVector.h"

#include <map>

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

/// Whether each word that `store` writes is computed from the word at the same index of `load`. If
/// so, no thread can write a word before its reader has it.
bool flowsInto(Value load, Operation *store) {
  SetVector<Value> reached;
  reached.insert(load);
  for (size_t i = 0; i < reached.size(); ++i) {
    for (OpOperand &use : reached[i].getUses()) {
      Operation *user = use.getOwner();
      // Transforms that run side by side keep their values apart.
      if (!writesArray(user))
        reached.insert(user->getResult(isa<StagesOp>(user) ? use.getOperandNumber() : 0));
    }
  }
  return reached.contains(cast<StoreOp>(store).getValue());
}

class Planner {
public:
  explicit Planner(ProgramOp program) : program(program), accesses(accessesOf(program)) {
    for (Access &access : accesses) {
      byBuffer[access.view.getBuffer()].push_back(&access);
      if (access.writes())
        stores[access.instance].push_back(&access);
      if (auto call = dyn_cast<CallOp>(access.op); call && call.getCallee() && access.writes())
        frames[access.launch] =
            std::max(frames[access.launch], workspaceLimbsOf(call.getProgram()));
    }
  }

  /// From the last launch back, so that a chain of kernels works in the place of its final result.
  void shareWithResults() {
    for (Access &read : llvm::reverse(accesses)) {
      if (!isLastAndOnlyView(read))
        continue;
      for (Access *write : stores[read.instance]) {
        auto flowsThere = [&](Access *other) {
          return other->launch < read.launch ||
                 llvm::any_of(
                     stores[other->instance],
                     [&](Access *own) {
                       return own->view == write->view &&
                              flowsInto(other->op->getResult(0), own->op);
                     });
        };
        if (llvm::all_of(byBuffer[read.view.getBuffer()], flowsThere) &&
            hosts.insert(write->view).second) {
          move(read.view, write->view);
          break;
        }
      }
    }
  }

  void fillWorkspace() {
    struct Slot {
      int64_t first, end;
      unsigned lastLaunch;
    };
    auto buffers = llvm::filter_to_vector(program.getOps<AllocOp>(),
                                          [](AllocOp buffer) { return !buffer->use_empty(); });
    llvm::stable_sort(buffers, [&](AllocOp a, AllocOp b) { return lifetime(a) < lifetime(b); });

    SmallVector<Slot> live;
    DenseMap<Value, int64_t> offsets;
    int64_t total = largestFrame(0, UINT_MAX);
    for (AllocOp buffer : buffers) {
      auto [born, dies] = lifetime(buffer);
      llvm::erase_if(live, [&](const Slot &slot) { return slot.lastLaunch < born; });
      int64_t size = buffer.getType().getLimbs();
      int64_t first = largestFrame(born, dies);
      auto *next = live.begin();
      for (; next != live.end() && next->first < first + size; ++next)
        first = std::max(first, next->end);
      live.insert(next, {first, first + size, dies});
      offsets[buffer] = first;
      total = std::max(total, first + size);
    }

    auto b = OpBuilder::atBlockBegin(program.getBody());
    Value workspace = WorkspaceOp::create(b, program.getLoc(), b.getType<BufferType>(total));
    for (auto view : program.getOps<ViewOp>()) {
      if (auto found = offsets.find(view.getBuffer()); found != offsets.end()) {
        view.setOffset(view.getOffset() + found->second);
        view.getBufferMutable().assign(workspace);
      }
    }
    for (auto buffer : llvm::make_early_inc_range(program.getOps<AllocOp>()))
      buffer.erase();
  }

  /// A launch waits for those that it conflicts with, unless it already does so through another.
  void orderLaunches() {
    auto launches = llvm::to_vector(program.getOps<LaunchOp>());
    std::vector<SmallVector<Access *>> byLaunch(launches.size());
    for (Access &access : accesses)
      byLaunch[access.launch].push_back(&access);

    std::vector<BitVector> ancestors(launches.size(), BitVector(launches.size()));
    for (auto [later, launch] : llvm::enumerate(launches)) {
      SmallVector<int32_t> after;
      for (size_t earlier = later; earlier-- > 0;) {
        if (ancestors[later][earlier] || !(frames.contains(earlier) || frames.contains(later) ||
                                           conflict(byLaunch[earlier], byLaunch[later])))
          continue;
        after.push_back(int32_t(earlier));
        ancestors[later] |= ancestors[earlier];
        ancestors[later].set(earlier);
      }
      launch.setAfter(after);
    }
  }

private:
  /// Whether this is the last access to a temporary that one view covers, and reads all of it
  /// plainly. Another instance may read the limbs that this one skips.
  bool isLastAndOnlyView(Access &read) {
    Value buffer = read.view.getBuffer();
    if (!buffer.getDefiningOp<AllocOp>() || !buffer.hasOneUse() || !isa<LoadOp>(read.op) ||
        !isa<BodyOp>(read.op->getParentOp()) || read.view.getType().knowsDigits() ||
        !read.typeInBody().isPlain() ||
        read.instance.getDomain().getSize() != read.view.getBuffer().getType().getLimbs())
      return false;
    return llvm::all_of(byBuffer[buffer], [&](Access *other) {
      bool readsSkipped = other->launch == read.launch && other->instance &&
                          isa<LoadOp>(other->op) &&
                          other->instance.getDomain().getLimbs() <= read.instance.getSkipped();
      return other == &read || other->launch < read.launch || readsSkipped;
    });
  }

  void move(ViewOp view, ViewOp host) {
    SmallVector<Access *> moved = std::move(byBuffer[view.getBuffer()]);
    byBuffer[host.getBuffer()].append(moved);
    view.getBufferMutable().assign(host.getBuffer());
    view.setOffset(host.getOffset());
    view.setStrides(host.getStrides());
    if (Operation *buffer = host.getBuffer().getDefiningOp())
      buffer->moveBefore(&program.getBody()->front());
  }

  std::pair<unsigned, unsigned> lifetime(Value buffer) {
    auto launches =
        llvm::map_range(byBuffer[buffer], [](Access *access) { return access->launch; });
    return {*llvm::min_element(launches), *llvm::max_element(launches)};
  }

  int64_t largestFrame(unsigned firstLaunch, unsigned lastLaunch) const {
    int64_t largest = 0;
    for (auto [launch, limbs] :
         llvm::make_range(frames.lower_bound(firstLaunch), frames.upper_bound(lastLaunch)))
      largest = std::max(largest, limbs);
    return largest;
  }

  static bool conflict(ArrayRef<Access *> earlier, ArrayRef<Access *> later) {
    for (Access *a : earlier)
      for (Access *b : later)
        if ((a->writes() || b->writes()) && a->overlaps(*b))
          return true;
    return false;
  }

  ProgramOp program;
  std::vector<Access> accesses;
  DenseMap<Value, SmallVector<Access *>> byBuffer;
  DenseMap<InstanceOp, SmallVector<Access *>> stores;
  DenseSet<ViewOp> hosts;
  /// For each launch that calls programs, the limbs that they take at the start of the workspace.
  std::map<unsigned, int64_t> frames;
};

} // namespace

#define GEN_PASS_DEF_PLANBUFFERS
#include "compiler/Transforms/Tile/Passes.h.inc"

namespace {

struct PlanBuffersPass : impl::PlanBuffersBase<PlanBuffersPass> {
  LogicalResult runOnProgram(ProgramOp program) override {
    Planner planner(program);
    planner.shareWithResults();
    planner.fillWorkspace();
    planner.orderLaunches();
    return success();
  }
};

} // namespace
} // namespace ringsmith
