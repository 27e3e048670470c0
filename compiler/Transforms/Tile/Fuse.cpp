// tile-fuse, which Passes.td describes.
#include "compiler/Transforms/Tile/Budget.h"
#include "compiler/Transforms/Tile/Outline.h"
#include "compiler/Transforms/Tile/Passes.h"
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

/// Moves each group whose results only one later group needs into that group, if their tiles have
/// one shape. Those results are then never stored. In key switching this holds back the key
/// products of the data primes until ModDown has converted those of the special primes.
void sinkGroups(std::vector<Launch> &launches, int64_t leastLimbs) {
  struct Place {
    size_t launch;
    Group *group;
  };
  DenseMap<Operation *, Place> places;
  for (auto [number, launch] : llvm::enumerate(launches))
    for (Group &group : launch.groups)
      for (Operation *op : group)
        places[op] = {number, &group};

  for (Launch &launch : llvm::reverse(launches)) {
    for (Group &group : launch.groups) {
      if (!launch.shape.is(ShapeKind::Pass) || llvm::any_of(group, llvm::IsaPred<StoreOp>))
        continue;
      SetVector<Group *> users;
      std::optional<size_t> later;
      bool fits = true;
      for (Operation *op : group) {
        for (Operation *user : op->getUsers()) {
          Place place = places.lookup(user);
          if (place.group == &group)
            continue;
          users.insert(place.group);
          fits &= place.launch == later.value_or(place.launch) &&
                  launches[place.launch].shape == launch.shape;
          later = place.launch;
        }
      }
      Group joined = group;
      for (Group *user : users)
        joined.append(*user);
      // What stays must still fill the device, or the launch would wait on a few long loops.
      int64_t staying = 0;
      for (const Group &other : launch.groups)
        if (&other != &group && !other.empty())
          staying += domainOf(other.back()).getLimbs();
      if (!later || !fits || (staying > 0 && staying < leastLimbs) || !Budget::holds(joined))
        continue;
      Group &home = *users.front();
      users.insert(&group);
      for (Group *other : llvm::drop_begin(users))
        home.append(std::exchange(*other, {}));
      llvm::sort(home, [](Operation *x, Operation *y) { return x->isBeforeInBlock(y); });
      for (Operation *op : home)
        places[op] = {*later, &home};
    }
  }
  for (Launch &launch : launches)
    llvm::erase_if(launch.groups, [](const Group &group) { return group.empty(); });
}

/// Gives each group its own loads, and stores what other groups need.
class GroupCloser {
public:
  GroupCloser(ProgramOp program, MutableArrayRef<Launch> launches) {
    for (auto view : program.getOps<ViewOp>())
      if (std::optional<uint64_t> channel = view.getChannel())
        channels = std::max(channels, int64_t(*channel) + 1);
    for (Launch &launch : launches)
      for (Group &group : llvm::concat<Group>(launch.sources, launch.groups))
        for (Operation *op : group)
          homes[op] = {&group, launch.shape};
  }

  void close(Group &group) {
    recomputeMaps(group);
    DenseMap<std::pair<Value, Type>, Value> loads;
    for (Operation *op : Group(group)) {
      for (OpOperand &operand : op->getOpOperands()) {
        Value value = operand.get();
        if (!isArray(value) || homes.lookup(value.getDefiningOp()).group == &group)
          continue;
        Value view = viewOf(value);
        Value &load = loads[{view, value.getType()}];
        if (!load) {
          OpBuilder b(op);
          load = LoadOp::create(b, value.getLoc(), value.getType(), view);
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

  /// Another group's map is computed again here if this group reads all its operands anyway.
  void recomputeMaps(Group &group) {
    DenseSet<Value> read;
    for (Operation *op : group)
      for (Value operand : op->getOperands())
        if (auto load = operand.getDefiningOp<LoadOp>())
          read.insert(load.getView());
    auto isRead = [&](Value x) {
      auto load = x.getDefiningOp<LoadOp>();
      return !isArray(x) || (load && read.contains(load.getView()));
    };
    DenseMap<Operation *, Operation *> copies;
    for (Operation *op : Group(group)) {
      for (OpOperand &operand : op->getOpOperands()) {
        Operation *source = operand.get().getDefiningOp();
        if (!source->hasTrait<Map>() || homes.lookup(source).group == &group ||
            !llvm::all_of(source->getOperands(), isRead))
          continue;
        Operation *&copy = copies[source];
        if (!copy) {
          copy = OpBuilder(op).clone(*source);
          group.insert(llvm::find(group, op), copy);
          homes[copy] = homes.lookup(op);
        }
        operand.set(copy->getResult(0));
      }
    }
  }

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
    Value view = ViewOp::create(b, value.getLoc(), b.getType<ViewType>(type.getRank(), lazy),
                                buffer, 0, denseStrides(type.getShape(), type.getLimbs()),
                                /*element=*/IntegerAttr(),
                                lazy ? b.getI64IntegerAttr(channels++) : IntegerAttr(),
                                /*digitSize=*/IntegerAttr());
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
      if (step.shape.is(ShapeKind::Targets)) {
        launches.push_back({step.shape, connectedGroups(step.operations, /*shareLoads=*/false)});
        continue;
      }
      for (const Step &turn : withinBudget(step))
        launches.push_back({turn.shape, connectedGroups(turn.operations)});
    }

    // The most threads that a multiprocessor holds, with one coefficient each.
    constexpr int64_t kResidentThreads = 2048;
    if (settings().device.isGpu())
      sinkGroups(launches, (kResidentThreads * settings().device.multiprocessors) >>
                               program.getBasis().getLogN());
    stageMixes(launches, settings());
    llvm::erase_if(launches, [](const Launch &launch) { return launch.groups.empty(); });

    GroupCloser closer(program, launches);
    for (Launch &launch : launches)
      for (Group &group : llvm::concat<Group>(launch.sources, launch.groups))
        closer.close(group);

    Outliner outliner(program, /*loadsLate=*/!settings().device.isGpu());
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
