#include "compiler/Transforms/Tile/Outline.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/OperationSupport.h"
#include "llvm/ADT/EquivalenceClasses.h"

#include <map>

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

/// Transforms that run side by side share their twiddles, but each holds registers meanwhile. Four
/// are the operands of a product of two pairs, and take 32 registers at the least radix of 4.
constexpr unsigned kMaxSideBySide = 4;
/// The longest inner loop that is unrolled.
constexpr int64_t kMaxUnrolledTurns = 6;

SmallVector<Operation *> sourcesOf(Operation *op) {
  SmallVector<Operation *> sources;
  for (Value operand : op->getOperands())
    if (isArray(operand))
      sources.push_back(operand.getDefiningOp());
  return sources;
}

/// Emits each operation just before its first use, which keeps few values alive.
class BodyBuilder {
public:
  BodyBuilder(ArrayRef<Operation *> group, BodyOp body, LaunchOp launch, bool isGpu)
      : group(group), isGpu(isGpu), body(body), b(OpBuilder::atBlockEnd(body.getBody())),
        outside(launch), fragment(b.getType<FragmentType>(LayoutAttr())) {
    findScopes();
    pairStages();
  }

  /// Returns what the instance must supply.
  SmallVector<Value> build() {
    for (Operation *op : group)
      if (writesArray(op) && domainOf(op).getRank() == body.getRank())
        emit(sourcesOf(op).front());
    return bindings;
  }

private:
  /// A scope is the operations of one loop: those that are connected without passing a sum.
  void findScopes() {
    for (Operation *op : group) {
      scopes.insert(op);
      if (!isa<SumOp>(op))
        for (Operation *source : sourcesOf(op))
          scopes.unionSets(op, source);
    }
    // The sums of one loop belong together in the scope around it. Inner loops are settled first.
    auto sums = llvm::filter_to_vector(group, llvm::IsaPred<SumOp>);
    llvm::stable_sort(sums,
                      [](auto x, auto y) { return domainOf(x).getRank() > domainOf(y).getRank(); });
    for (Operation *sum : sums) {
      SmallVector<Operation *> &siblings = sumsOfScope[scopeSummedBy(sum)];
      siblings.push_back(sum);
      scopes.unionSets(siblings.front(), sum);
    }
  }

  Operation *scopeSummedBy(Operation *sum) { return scopes.getLeaderValue(sourcesOf(sum).front()); }

  /// Transforms with as many transforms before them are independent of each other.
  void pairStages() {
    std::map<std::tuple<Operation *, unsigned, bool, bool>, Operation *> open;
    for (Operation *op : group) {
      if (isa<SumOp>(op) ||
          llvm::any_of(sourcesOf(op), [&](Operation *x) { return followsSum.contains(x); }))
        followsSum.insert(op);
      unsigned depth = 0;
      for (Operation *source : sourcesOf(op))
        depth = std::max(depth, depths[source]);
      auto stages = dyn_cast<StagesOp>(op);
      depths[op] = depth + (stages ? 1 : 0);
      if (!stages)
        continue;
      Operation *&leader =
          open[{scopes.getLeaderValue(op), depth, stages.getInverse(), stages.getTruncated()}];
      if (!leader || sideBySide[leader].size() == kMaxSideBySide)
        leader = op;
      sideBySide[leader].push_back(stages);
      leaders[op] = leader;
    }
  }

  Value inside(Value value) {
    if (!isArray(value)) {
      bindings.push_back(value);
      return body.getBody()->addArgument(value.getType(), value.getLoc());
    }
    emit(value.getDefiningOp());
    return fragments.lookup(value);
  }

  void emit(Operation *op) {
    if (emitted.contains(op))
      return;
    if (isa<StagesOp>(op)) {
      emitStages(sideBySide[leaders[op]]);
    } else if (isa<SumOp>(op)) {
      emitLoop(scopeSummedBy(op));
    } else {
      // Whatever is computed before a loop would take registers all through it.
      for (Operation *source : sourcesOf(op))
        if (followsSum.contains(source))
          emit(source);
      // A GPU hides the latency of a map's other operands by reading them before its transforms.
      // A CPU would have to put them aside.
      for (Operation *source : sourcesOf(op))
        if (!isGpu && depths[source] > 0)
          emit(source);
      auto operands = llvm::map_to_vector(op->getOperands(), [&](Value x) { return inside(x); });
      Operation *copy = b.clone(*op);
      copy->setOperands(operands);
      for (Value result : copy->getResults())
        result.setType(fragment);
      finish(op, copy->getResults());
    }
  }

  void emitStages(ArrayRef<StagesOp> members) {
    SmallVector<Value> inputs;
    SmallVector<Value> factors;
    for (StagesOp stages : members) {
      inputs.push_back(inside(stages.getInputs().front()));
      for (Value factor : stages.getFactors())
        factors.push_back(inside(factor));
    }
    StagesOp first = members.front();
    auto merged = StagesOp::create(b, first.getLoc(), ValueRange(inputs).getTypes(), inputs,
                                   factors, first.getLow(), first.getHigh(), first.getInverse(),
                                   first.getTruncated(), /*twiddles=*/Value());
    for (auto [stages, result] : llvm::zip(members, merged.getResults()))
      finish(stages, result);
  }

  void emitLoop(Operation *scope) {
    ArrayRef<Operation *> sums = sumsOfScope[scope];
    Location location = sums.front()->getLoc();
    int64_t turns = domainOf(scope).getShape().back();
    Value extent = arith::ConstantIntOp::create(outside, location, turns, 32);
    // The sums of an outer loop leave a GPU few threads. To keep memory busy, each must then start
    // the loads of all turns of an inner loop at once.
    bool unrolls = isGpu && isa<LoopOp>(b.getBlock()->getParentOp()) &&
                   turns <= kMaxUnrolledTurns && llvm::none_of(group, [&](Operation *op) {
                     return isa<StagesOp, MixOp, SumOp>(op) && scopes.isEquivalent(op, scope);
                   });
    auto loop =
        LoopOp::create(b, location, SmallVector<Type>(sums.size(), fragment), inside(extent),
                       unrolls ? b.getI32IntegerAttr(int32_t(turns)) : IntegerAttr());
    {
      OpBuilder::InsertionGuard guard(b);
      b.createBlock(&loop.getRegion());
      for (Operation *op : group)
        if (writesArray(op) && scopes.isEquivalent(op, scope))
          emit(sourcesOf(op).front());
      YieldOp::create(b, location, llvm::map_to_vector(sums, [&](Operation *sum) {
                        return inside(sum->getOperand(0));
                      }));
    }
    for (auto [sum, result] : llvm::zip(sums, loop.getResults()))
      finish(sum, result);
    // A transform that needs no sum comes next, and hides the loads of the maps that follow it.
    if (isGpu && loop->getParentOp() == body && !loop.getOps<StagesOp>().empty())
      for (Operation *op : group)
        if (isa<StagesOp>(op) && !followsSum.contains(op) &&
            domainOf(op).getRank() == body.getRank())
          emit(op);
  }

  /// Records what an operation became, and emits its stores at once.
  void finish(Operation *op, ValueRange results) {
    emitted.insert(op);
    for (auto [array, result] : llvm::zip(op->getResults(), results))
      fragments[array] = result;
    for (Operation *user : group)
      if (writesArray(user) && sourcesOf(user).front() == op)
        emit(user);
  }

  ArrayRef<Operation *> group;
  bool isGpu;
  BodyOp body;
  OpBuilder b;
  OpBuilder outside;
  Type fragment;
  llvm::EquivalenceClasses<Operation *> scopes;
  DenseMap<Operation *, SmallVector<Operation *>> sumsOfScope;
  /// The most transforms on a path to each operation.
  DenseMap<Operation *, unsigned> depths;
  DenseMap<Operation *, SmallVector<StagesOp>> sideBySide;
  DenseMap<Operation *, Operation *> leaders;
  DenseSet<Operation *> followsSum, emitted;
  DenseMap<Value, Value> fragments;
  SmallVector<Value> bindings;
};

bool doTheSame(BodyOp a, BodyOp b) {
  return a.getRank() == b.getRank() && a.getShape() == b.getShape() &&
         OperationEquivalence::isRegionEquivalentTo(&a.getRegion(), &b.getRegion(),
                                                    OperationEquivalence::IgnoreLocations);
}

} // namespace

void Outliner::outline(ArrayRef<Operation *> group, ShapeAttr shape, LaunchOp launch,
                       unsigned skipped) {
  ArrayType domain = domainOf(*llvm::min_element(
      group, [](auto x, auto y) { return domainOf(x).getRank() < domainOf(y).getRank(); }));
  OpBuilder b(program);
  auto body = BodyOp::create(b, program->getLoc(), "body." + std::to_string(bodies.size()),
                             domain.getRank(), shape, /*registerCap=*/IntegerAttr(), /*cluster=*/1,
                             /*repeat=*/1, /*kernel=*/StringAttr(), /*mixNumber=*/IntegerAttr());
  body.getRegion().emplaceBlock();
  SmallVector<Value> bindings = BodyBuilder(group, body, launch, isGpu).build();

  auto *twin = llvm::find_if(bodies, [&](BodyOp known) { return doTheSame(known, body); });
  if (twin == bodies.end()) {
    bodies.push_back(body);
  } else {
    body.erase();
    body = *twin;
  }
  b.setInsertionPointToEnd(launch.getBody());
  InstanceOp::create(b, program->getLoc(), body.getSymName(), domain, bindings, skipped);
}

} // namespace ringsmith
