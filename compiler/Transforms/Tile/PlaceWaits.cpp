// tile-place-waits, which Passes.td describes.
#include "compiler/Transforms/Tile/Accesses.h"
#include "compiler/Transforms/Tile/Passes.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

#define GEN_PASS_DEF_PLACEWAITS
#include "compiler/Transforms/Tile/Passes.h.inc"

namespace {

/// The operations in bodies that must come after the wait in at least one of their instances.
DenseSet<Operation *> findDependentAccesses(ProgramOp program) {
  auto launches = llvm::to_vector(program.getOps<LaunchOp>());
  std::vector<Access> accesses = accessesOf(program);
  std::vector<SmallVector<Access *>> writes(launches.size());
  for (Access &access : accesses)
    if (access.writes())
      writes[access.launch].push_back(&access);

  DenseSet<Operation *> dependent;
  for (Access &access : accesses) {
    // A launch without predecessors follows whatever the caller ran before.
    auto predecessors =
        llvm::to_vector(launches[access.launch].getAfter().value_or(ArrayRef<int32_t>()));
    bool waits = access.writes() || predecessors.empty();
    // The launch that may still be running is a predecessor in a graph. On a stream it is the one
    // before in the plan.
    if (!waits)
      predecessors.push_back(int32_t(access.launch) - 1);
    for (int32_t earlier : predecessors)
      waits |=
          llvm::any_of(writes[earlier], [&](Access *write) { return write->overlaps(access); });
    if (waits)
      dependent.insert(access.op);
  }
  return dependent;
}

struct PlaceWaitsPass : impl::PlaceWaitsBase<PlaceWaitsPass> {
  LogicalResult runOnProgram(ProgramOp /*main*/) override {
    if (!settings().device.overlapsLaunches())
      return success();
    DenseSet<Operation *> dependent;
    for (auto program : getOperation().getOps<ProgramOp>())
      dependent.insert_range(findDependentAccesses(program));
    auto mustWait = [&](Operation &op) {
      return op
          .walk([&](Operation *inner) {
            return dependent.contains(inner) ? WalkResult::interrupt() : WalkResult::advance();
          })
          .wasInterrupted();
    };
    for (auto body : getOperation().getOps<BodyOp>()) {
      // The other bodies run in a loop, over limbs or polynomials.
      if (!body.getShape().is(ShapeKind::Pass) || body.getRepeat() > 1 ||
          !body.getOps<WaitOp>().empty())
        continue;
      auto first = llvm::find_if(*body.getBody(), mustWait);
      // A later wait also delays the start of the next launch. That pays only if a whole loop runs
      // before the wait.
      if (std::any_of(body.getBody()->begin(), first, llvm::IsaPred<LoopOp>)) {
        OpBuilder b(body.getBody(), first);
        WaitOp::create(b, body.getLoc());
      }
    }
    return success();
  }
};

} // namespace
} // namespace ringsmith
