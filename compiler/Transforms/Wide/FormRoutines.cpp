// wide-form-routines, which Passes.td describes.
#include "compiler/Transforms/Wide/Arrays.h"
#include "compiler/Transforms/Wide/Passes.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace ringsmith::wide {
namespace {

/// The longest chain of operations in one routine. It is an estimate, which trades a trip through
/// memory at each cut against compile time and the number of a launch's arguments.
constexpr unsigned kRoutineBudget = 48;

bool isFusable(Operation *op) {
  return op && isa<WideDialect>(op->getDialect()) && !isa<FromRadixOp>(op);
}

/// Whether the operation assigns threads or writes words in its own way, and so must come last.
bool endsRoutine(Operation *op) { return isa<ConcatOp, CarryOp, LookaheadOp, ToLimbsOp>(op); }

bool addressesWords(Operation *op) { return isa<DigitsOp, CarryOp, LookaheadOp>(op); }

/// Whether the operation reads some integer of its operand more than once.
bool repeats(Operation *op) {
  auto view = dyn_cast<ViewOp>(op);
  if (!view)
    return isa<FilterOp>(op);
  SmallVector<unsigned> uses(view.getType().getRank(), 0);
  for (unsigned axis = 0; axis < view.getOffsets().size(); ++axis) {
    ArrayRef<int64_t> row = view.getRow(axis);
    if (row.size() - llvm::count(row, 0) > 1)
      return true;
    for (auto [count, step] : llvm::zip(uses, row))
      count += step != 0 ? 1 : 0;
  }
  return llvm::any_of(llvm::zip(uses, view.getType().getShape()),
                      [](auto each) { return std::get<0>(each) == 0 && std::get<1>(each) > 1; });
}

class Fuser {
public:
  explicit Fuser(Block &block) : block(block) {}

  void run() {
    auto operations = llvm::filter_to_vector(llvm::make_pointer_range(block), isFusable);
    for (Operation *op : llvm::reverse(operations))
      place(op);
    for (Operation *op : operations)
      if (stored.contains(op))
        outline(op);
    for (Operation *op : llvm::reverse(operations))
      op->erase();
  }

private:
  /// Identifies the index at which a use reads its value: by the nearest use, towards the routine's
  /// result, that changes the index. Uses with the same context can share one computation.
  const void *contextOf(OpOperand &use) const {
    Operation *user = use.getOwner();
    if (isa<ViewOp, SumOp, FilterOp, AutomorphismOp, ConcatOp>(user))
      return &use;
    return contexts.lookup(user);
  }

  /// A view of a stored array costs no more than a read, so a shared view has its operand stored.
  static bool isView(Operation *op) { return isa<ViewOp, DigitsOp>(op); }

  void place(Operation *op) {
    bool needsMemory = endsRoutine(op);
    bool isShared = false;
    const void *context = nullptr;
    unsigned depth = 0;
    for (OpOperand &use : op->getUses()) {
      Operation *user = use.getOwner();
      if (!isFusable(user) || addressesWords(user)) {
        needsMemory = true;
        continue;
      }
      isShared |=
          repeats(user) || repeated.contains(user) || (context && context != contextOf(use));
      context = contextOf(use);
      depth = std::max(depth, depths.lookup(user) + 1);
    }
    if (isa<ConstantOp>(op))
      return;
    if (needsMemory || (!isView(op) && (isShared || depth > kRoutineBudget))) {
      stored.insert(op);
      contexts[op] = op;
      return;
    }
    contexts[op] = context;
    depths[op] = depth;
    if (isShared)
      repeated.insert(op);
  }

  void outline(Operation *root) {
    auto body = std::make_unique<Block>();
    SmallVector<Value> inputs;
    IRMapping inside;
    OpBuilder b(root->getContext());
    b.setInsertionPointToEnd(body.get());
    std::function<void(Operation *)> clone = [&](Operation *op) {
      for (Value operand : op->getOperands()) {
        if (inside.contains(operand))
          continue;
        if (Operation *source = operand.getDefiningOp();
            isFusable(source) && !isa<RoutineOp>(source))
          clone(source);
        else
          inside.map(inputs.emplace_back(operand),
                     body->addArgument(operand.getType(), operand.getLoc()));
      }
      b.clone(*op, inside);
    };
    clone(root);
    Value result = root->getResult(0);
    YieldOp::create(b, root->getLoc(), inside.lookup(result));

    b.setInsertionPoint(root);
    auto routine = RoutineOp::create(b, root->getLoc(), result.getType(), inputs);
    routine.getRegion().push_back(body.release());
    result.replaceAllUsesWith(routine);
  }

  Block &block;
  DenseSet<Operation *> stored;
  /// The views whose integers are read more than once, which then holds for their operands too.
  DenseSet<Operation *> repeated;
  DenseMap<Operation *, const void *> contexts;
  /// For each operation, the longest chain of operations from it to the end of its routine.
  DenseMap<Operation *, unsigned> depths;
};

} // namespace
} // namespace ringsmith::wide

namespace ringsmith {

#define GEN_PASS_DEF_FORMROUTINES
#include "compiler/Transforms/Wide/Passes.h.inc"

namespace {

struct FormRoutinesPass : impl::FormRoutinesBase<FormRoutinesPass> {
  LogicalResult runOnFunction(func::FuncOp main) override {
    using namespace wide;
    if (!main.getOps<RoutineOp>().empty())
      return mustPrecede(getArgument());
    if (!main.getOps<ConvolveOp>().empty())
      return mustFollow("wide-expand-products");
    Block &block = main.front();
    Fuser(block).run();
    for (auto routine : block.getOps<RoutineOp>())
      if (auto type = dyn_cast<IntType>(routine.getType());
          type && failed(IntType::verify([&] { return emitError(routine.getLoc()); },
                                         type.getShape(), type.getWidth(), type.getBelow())))
        return failure();
    return success();
  }
};

} // namespace
} // namespace ringsmith
