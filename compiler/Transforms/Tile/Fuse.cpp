// tile-fuse, which Passes.td describes.
#include "compiler/Transforms/Tile/Budget.h"
#include "compiler/Transforms/Tile/Closing.h"
#include "compiler/Transforms/Tile/Outline.h"
#include "compiler/Transforms/Tile/Passes.h"
#include "compiler/Transforms/Tile/Sinking.h"
#include "compiler/Transforms/Tile/Staging.h"
#include "compiler/Transforms/Tile/Steps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

/// Operations are connected if one uses the other, or if they use the same load and `shareLoads`.
SmallVector<Group> connectedGroups(ArrayRef<Operation *> operations, bool shareLoads = true) {
  llvm::EquivalenceClasses<Operation *> classes;
  DenseSet<Operation *> members(operations.begin(), operations.end());
  for (Operation *op : operations) {
    classes.insert(op);
    for (Value operand : op->getOperands())
      if (Operation *source = operand.getDefiningOp();
          (shareLoads && isa<LoadOp>(source)) || members.contains(source))
        classes.unionSets(op, source);
  }
  llvm::MapVector<Operation *, Group> groups;
  for (Operation *op : operations)
    groups[classes.getLeaderValue(op)].push_back(op);
  return llvm::to_vector(llvm::make_second_range(groups));
}

/// One step, or several if a group is beyond the budget.
std::vector<Step> withinBudget(const Step &step) {
  std::vector<Step> steps;
  for (const Group &group : connectedGroups(step.operations)) {
    DenseMap<Operation *, size_t> turns;
    Budget budget(group);
    size_t turn = 0;
    for (Operation *op : group) {
      auto source = isa<StoreOp>(op) ? turns.find(op->getOperand(1).getDefiningOp()) : turns.end();
      if (!budget.spend(op)) {
        ++turn;
        budget.renew();
        budget.spend(op);
      }
      // A store stays with its value.
      size_t own = source != turns.end() ? source->second : turn;
      turns[op] = own;
      steps.resize(std::max(steps.size(), own + 1), Step{step.shape, {}});
      steps[own].operations.push_back(op);
    }
  }
  llvm::erase_if(steps, [](const Step &turn) { return turn.operations.empty(); });
  return steps;
}

} // namespace

#define GEN_PASS_DEF_FUSE
#include "compiler/Transforms/Tile/Passes.h.inc"

namespace {

struct FusePass : impl::FuseBase<FusePass> {
  LogicalResult runOnProgram(ProgramOp program) override {
    std::vector<Launch> launches;
    for (const Step &step : orderIntoSteps(program, settings())) {
      if (step.shape.is(ShapeKind::Routine)) {
        launches.push_back({step.shape, {step.operations}});
        continue;
      }
      if (step.shape.is(ShapeKind::Targets)) {
        launches.push_back({step.shape, connectedGroups(step.operations, /*shareLoads=*/false)});
        continue;
      }
      for (const Step &turn : withinBudget(step))
        launches.push_back({turn.shape, connectedGroups(turn.operations)});
    }

    const Device &device = settings().device;
    SmallVector<SunkGroup> sunk;
    if (device.isGpu())
      sunk = sinkGroups(program, launches, device);
    stageMixes(launches, settings());
    closeGroups(program, launches);
    returnSlowLimbs(program, launches, sunk, device);

    Outliner outliner(program, device.isGpu());
    auto b = OpBuilder::atBlockEnd(program.getBody());
    for (const Launch &launch : launches) {
      auto op = LaunchOp::create(b, program.getLoc(), /*after=*/DenseI32ArrayAttr());
      op.getRegion().emplaceBlock();
      for (const Group &group : launch.sources)
        outliner.outline(group, ShapeAttr::get(&getContext(), ShapeKind::Sources), op);
      if (launch.shape.is(ShapeKind::Routine))
        for (Operation *call : launch.groups.front())
          call->moveBefore(op.getBody(), op.getBody()->end());
      else
        for (const Group &group : launch.groups)
          outliner.outline(group, launch.shape, op, launch.skipped.lookup(group.back()));
    }

    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*program.getBody())))
      if (!isa<LaunchOp>(op) && op.use_empty())
        op.erase();
    return success();
  }
};

} // namespace
} // namespace ringsmith
