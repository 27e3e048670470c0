#include "compiler/Transforms/Tile/Closing.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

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

void closeGroups(ProgramOp program, std::vector<Launch> &launches) {
  GroupCloser closer(program, launches);
  for (Launch &launch : launches)
    for (Group &group : llvm::concat<Group>(launch.sources, launch.groups))
      closer.close(group);
  // Nothing is left of a group whose maps all its users compute again.
  for (Launch &launch : launches)
    llvm::erase_if(launch.groups, [](const Group &group) {
      return llvm::none_of(group, llvm::IsaPred<StoreOp, CallOp>);
    });
  llvm::erase_if(launches, [](const Launch &launch) { return launch.groups.empty(); });
}

} // namespace ringsmith
