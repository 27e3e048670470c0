// tile-fuse, which Passes.td describes.
#include "compiler/Transforms/Tile/Outline.h"
#include "compiler/Transforms/Tile/Passes.h"
#include "compiler/Transforms/Tile/Steps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

using Group = SmallVector<Operation *>;

/// A body's size is limited, for the sake of registers, compile time and the launch's arguments.
/// Each operation of size 1 binds about two views of two or three words, so a body at the budget
/// still fits the 512 words of a launch.
constexpr unsigned kBodyBudget = 64;

unsigned sizeOf(Operation *op) {
  constexpr unsigned kTransform = 6;
  return isa<StagesOp, MixOp>(op) ? kTransform : 1 + domainOf(op).getRank() / 2;
}

/// Operations are connected if one uses the other, or if they use the same load.
SmallVector<Group> connectedGroups(ArrayRef<Operation *> operations) {
  llvm::EquivalenceClasses<Operation *> classes;
  DenseSet<Operation *> members(operations.begin(), operations.end());
  for (Operation *op : operations) {
    classes.insert(op);
    for (Value operand : op->getOperands())
      if (Operation *source = operand.getDefiningOp();
          isa<LoadOp>(source) || members.contains(source))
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
    unsigned total = 0;
    for (Operation *op : group) {
      auto source = isa<StoreOp>(op) ? turns.find(op->getOperand(1).getDefiningOp()) : turns.end();
      total += sizeOf(op);
      // A store stays with its value.
      size_t turn = source != turns.end() ? source->second : (total - 1) / kBodyBudget;
      turns[op] = turn;
      steps.resize(std::max(steps.size(), turn + 1), Step{step.shape, {}});
      steps[turn].operations.push_back(op);
    }
  }
  llvm::erase_if(steps, [](const Step &turn) { return turn.operations.empty(); });
  return steps;
}

struct Launch {
  ShapeAttr shape;
  SmallVector<Group> groups;
};

/// Gives each group its own loads, and stores what other groups need.
class GroupCloser {
public:
  explicit GroupCloser(MutableArrayRef<Launch> launches) {
    for (Launch &launch : launches)
      for (Group &group : launch.groups)
        for (Operation *op : group)
          homes[op] = {&group, launch.shape};
  }

  void close(Group &group) {
    DenseMap<Value, Value> loads;
    for (Operation *op : Group(group)) {
      for (OpOperand &operand : op->getOpOperands()) {
        Value value = operand.get();
        if (!isArray(value) || homes.lookup(value.getDefiningOp()).group == &group)
          continue;
        Value &load = loads[value];
        if (!load) {
          OpBuilder b(op);
          load = LoadOp::create(b, value.getLoc(), value.getType(), viewOf(value));
          group.insert(llvm::find(group, op), load.getDefiningOp());
        }
        operand.set(load);
      }
    }
  }

private:
  struct Home {
    Group *group = nullptr;
    ShapeAttr shape;

    bool walksLimbs() const { return shape && shape.is(ShapeKind::Mix); }
  };

  Value viewOf(Value value) {
    Operation *source = value.getDefiningOp();
    if (auto load = dyn_cast<LoadOp>(source))
      return load.getView();
    Home home = homes.lookup(source);
    bool lazy = !home.walksLimbs();
    for (Operation *user : value.getUsers()) {
      if (auto store = dyn_cast<StoreOp>(user); store && homes.lookup(user).group == home.group)
        return store.getView();
      lazy &= !homes.lookup(user).walksLimbs();
    }

    OpBuilder b(value.getContext());
    b.setInsertionPointAfter(source);
    ArrayType type = arrayOf(value);
    Value buffer = AllocOp::create(b, value.getLoc(), b.getType<BufferType>(type.getSize()));
    Value view = ViewOp::create(
        b, value.getLoc(), b.getType<ViewType>(type.getRank(), lazy, false, false), buffer, 0,
        denseStrides(type.getShape(), type.getLimbs()),
        /*element=*/IntegerAttr(), lazy ? b.getI64IntegerAttr(channels++) : IntegerAttr());
    Operation *store = StoreOp::create(b, value.getLoc(), view, value);
    home.group->push_back(store);
    homes[store] = home;
    return view;
  }

  DenseMap<Operation *, Home> homes;
  int64_t channels = 0;
};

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
      for (const Step &turn : withinBudget(step))
        launches.push_back({turn.shape, connectedGroups(turn.operations)});
    }

    GroupCloser closer(launches);
    for (Launch &launch : launches)
      for (Group &group : launch.groups)
        closer.close(group);

    Outliner outliner(program, /*loadsLate=*/!settings().device.isGpu());
    auto b = OpBuilder::atBlockEnd(program.getBody());
    for (const Launch &launch : launches) {
      auto op = LaunchOp::create(b, program.getLoc(), /*after=*/DenseI32ArrayAttr());
      op.getRegion().emplaceBlock();
      if (launch.shape.is(ShapeKind::Routine))
        for (Operation *call : launch.groups.front())
          call->moveBefore(op.getBody(), op.getBody()->end());
      else
        for (const Group &group : launch.groups)
          outliner.outline(group, launch.shape, op);
    }

    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*program.getBody())))
      if (!isa<LaunchOp>(op) && op.use_empty())
        op.erase();
    return success();
  }
};

} // namespace
} // namespace ringsmith
