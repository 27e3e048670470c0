#include "compiler/Transforms/Tile/Steps.h"
#include "compiler/Support/Program.h"
#include "compiler/Transforms/Tile/Staging.h"
#include "dialects/Support/NumberTheory.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

/// The buffer that an operation writes.
Value bufferOf(Operation *op) { return op->getOperand(0).getDefiningOp<ViewOp>().getBuffer(); }

bool writes(Operation *op) { return isa<StoreOp, CallOp>(op); }

SmallVector<Value, 1> buffersReadBy(Operation *op) {
  SmallVector<Value, 1> buffers;
  for (Value operand : op->getOperands().drop_front(writes(op)))
    for (ViewOp view : viewsOf(operand))
      buffers.push_back(view.getBuffer());
  return buffers;
}

/// The product of a limb's own digit is a term of a later sum. Running it early would store it.
bool readsOwnDigit(Operation *op) {
  return llvm::any_of(op->getOperands(), [](Value operand) {
    auto load = operand.getDefiningOp<LoadOp>();
    return load && load.getView().getType().getOwnDigit();
  });
}

/// Looks at an operation only when the last thing that it waits for is settled, so the time grows
/// with the program and not with its square.
class ListScheduler {
public:
  ListScheduler(ProgramOp program, const Settings &settings)
      : program(program), settings(settings) {
    for (Operation &op : *program.getBody()) {
      if (writes(&op))
        ++pendingStores[bufferOf(&op)];
      else if (op.getNumResults() == 0 || !isArray(op.getResult(0)))
        continue;
      nodes[&op] = {
          .shape = shapeOf(&op), .position = all.size(), .waitsForUser = readsOwnDigit(&op)};
      all.push_back(&op);
    }
    for (auto stages : program.getOps<StagesOp>()) {
      for (Operation *op : findStagedWork(stages, settings)) {
        nodes[stages].shape = shapeOf(ShapeKind::Targets);
        nodes[op].shape = {};
        nodes[op].waitsForUser = true;
      }
    }
    measureHeights();
  }

  std::vector<Step> run() {
    for (Operation *op : all) {
      nodes[op].blockers = llvm::count_if(op->getOperands(), isArray);
      for (Value buffer : buffersReadBy(op))
        if (pendingStores.contains(buffer)) {
          readers[buffer].push_back(op);
          ++nodes[op].blockers;
        }
    }
    for (Operation *op :
         llvm::filter_to_vector(all, [&](Operation *op) { return nodes[op].blockers == 0; }))
      admit(op);

    std::vector<Step> steps;
    while (!ready.empty() || !readyStores.empty())
      steps.push_back(takeStep(mostUrgentShape()));
    return steps;
  }

private:
  /// An optional operation could run now, but waits until something needs it.
  enum class State : uint8_t { Blocked, Optional, Now, Done };

  struct Node {
    /// The shape of tile that it needs, if it needs any.
    ShapeAttr shape;
    size_t position = 0;
    /// Whether it runs only when its user does, and never because its operand has just run.
    bool waitsForUser = false;
    /// The most operations with a shape on a path from here to a result.
    unsigned height = 0;
    /// Its operands that are blocked, and the buffers that it reads before they are whole.
    size_t blockers = 0;
    /// Whether running it may take a loop.
    bool sums = false;
    State state = State::Blocked;
  };

  ShapeAttr shapeOf(ShapeKind kind) { return ShapeAttr::get(program.getContext(), kind); }

  ShapeAttr shapeOf(Operation *op) {
    if (isa<CallOp>(op))
      return shapeOf(ShapeKind::Routine);
    if (auto stages = dyn_cast<StagesOp>(op)) {
      unsigned pass = 0;
      for (unsigned high = program.getBasis().getLogN(); high > stages.getHigh(); ++pass)
        high -= program.getPasses()[pass];
      return ShapeAttr::get(op->getContext(), ShapeKind::Pass, pass);
    }
    auto mix = dyn_cast<MixOp>(op);
    return mix && isWide(mix, settings) ? shapeOf(ShapeKind::Mix) : ShapeAttr();
  }

  void measureHeights() {
    DenseMap<Value, unsigned> bufferHeights;
    for (Operation *op : llvm::reverse(all)) {
      unsigned height = writes(op) ? bufferHeights[bufferOf(op)] : 0;
      for (Operation *user : op->getUsers())
        height = std::max(height, nodes[user].height);
      nodes[op].height = height += nodes[op].shape ? 1 : 0;
      for (Value buffer : buffersReadBy(op))
        bufferHeights[buffer] = std::max(bufferHeights[buffer], height);
    }
  }

  ShapeAttr mostUrgentShape() {
    ShapeAttr shape = shapeOf(ShapeKind::Pointwise);
    std::pair<unsigned, size_t> best;
    for (auto &[each, operations] : ready)
      for (Operation *op : operations)
        if (std::pair urgency(nodes[op].height, all.size() - nodes[op].position); urgency > best)
          std::tie(best, shape) = std::pair(urgency, each);
    return shape;
  }

  Step takeStep(ShapeAttr shape) {
    step = Step{shape, {}};
    for (Operation *op : std::exchange(ready[shape], {}))
      admit(op);
    ready.erase(shape);
    for (Operation *op : std::exchange(readyStores, {}))
      admit(op);

    Step done = std::exchange(step, Step());
    llvm::sort(done.operations,
               [&](auto *x, auto *y) { return nodes[x].position < nodes[y].position; });
    for (Operation *op : done.operations)
      nodes[op].state = State::Done;
    for (Operation *op : done.operations)
      if (writes(op) && --pendingStores[bufferOf(op)] == 0)
        for (Operation *reader : readers.lookup(bufferOf(op)))
          unblock(reader);
    return done;
  }

  void unblock(Operation *op) {
    if (--nodes[op].blockers == 0)
      admit(op);
  }

  /// Decides on an operation that waits for nothing.
  void admit(Operation *op) {
    Node &node = nodes[op];
    if (node.shape && node.shape != step.shape) {
      ready[node.shape].push_back(op);
      return;
    }
    bool follows = false;
    node.sums = isa<SumOp>(op);
    for (Value operand : llvm::make_filter_range(op->getOperands(), isArray)) {
      const Node &source = nodes[operand.getDefiningOp()];
      follows |= source.state == State::Now;
      node.sums |= source.state == State::Optional && source.sums;
    }
    // A kernel that walks the limbs takes only what follows its mixes.
    bool takesStores = stepIs(ShapeKind::Pointwise) || stepIs(ShapeKind::Pass);
    if (node.shape || (follows && canRun(node)) || (isa<StoreOp>(op) && takesStores))
      runNow(op);
    else if (isa<StoreOp>(op))
      readyStores.push_back(op);
    else
      node.state = State::Optional;
    for (Operation *user : op->getUsers())
      unblock(user);
  }

  /// A kernel that walks the limbs has no inner loops.
  bool canRun(const Node &node) const {
    return !node.waitsForUser && (!node.sums || !stepIs(ShapeKind::Mix));
  }

  bool stepIs(ShapeKind kind) const { return step.shape && step.shape.is(kind); }

  void runNow(Operation *op) {
    nodes[op].state = State::Now;
    step.operations.push_back(op);
    for (Value operand : op->getOperands()) {
      Operation *source = operand.getDefiningOp();
      if (isArray(operand) && !isa<LoadOp>(source) && nodes[source].state == State::Optional)
        runNow(source);
    }
    for (Operation *user : op->getUsers())
      if (nodes[user].state == State::Optional && canRun(nodes[user]))
        runNow(user);
  }

  ProgramOp program;
  const Settings &settings;
  std::vector<Operation *> all;
  DenseMap<Operation *, Node> nodes;
  DenseMap<Value, unsigned> pendingStores;
  DenseMap<Value, SmallVector<Operation *>> readers;
  /// The operations that wait only for a step of their shape, and the stores that any step can
  /// take.
  llvm::MapVector<ShapeAttr, SmallVector<Operation *>> ready;
  SmallVector<Operation *> readyStores;
  /// The step that is being filled. Between steps it has no shape.
  Step step;
};

} // namespace

bool isWide(MixOp mix, const Settings &settings) {
  MatrixType matrix = mix.getMatrix().getType();
  unsigned mostTerms = settings.fusedMixTerms();
  // A mix that cannot be staged still saves a trip of all its targets through memory if it joins
  // their transform. That is worth a few more terms.
  if (!settings.schedule.fusedMixTerms && settings.device.isGpu() && !matrix.getCorrected() &&
      llvm::all_of(mix->getUsers(), llvm::IsaPred<StagesOp>) &&
      arrayOf(mix).getLimbs() >= matrix.getSources() &&
      !settings.canStage(programOf(mix).getPasses(), matrix.getSources(), matrix.getBits()))
    mostTerms += 2;
  // Walking the limbs takes one arithmetic that holds all their moduli.
  return matrix.getSources() + matrix.getCorrected() > mostTerms &&
         !llvm::is_contained(moduliOf(programOf(mix).getBasis(), arrayOf(mix)), kGoldilocks);
}

std::vector<Step> orderIntoSteps(ProgramOp program, const Settings &settings) {
  return ListScheduler(program, settings).run();
}

} // namespace ringsmith
