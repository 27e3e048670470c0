#include "compiler/Passes/Steps.h"
#include "compiler/Support/Program.h"
#include "dialects/Support/NumberTheory.h"
#include "dialects/Wide/Wide.h"

#include <map>

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

/// The buffer that an operation reads or writes, if any.
Value bufferOf(Operation *op) {
  auto view = op->getOperand(0).getDefiningOp<ViewOp>();
  return view ? view.getBuffer() : Value();
}

bool writes(Operation *op) { return isa<StoreOp, wide::CallOp>(op); }

SmallVector<Value, 1> buffersReadBy(Operation *op) {
  if (auto call = dyn_cast<wide::CallOp>(op))
    return llvm::map_to_vector<1>(call.getInputs(), [](Value view) -> Value {
      return view.getDefiningOp<ViewOp>().getBuffer();
    });
  return isa<LoadOp, MixOp>(op) ? SmallVector<Value, 1>{bufferOf(op)} : SmallVector<Value, 1>();
}

/// Looks at an operation only when the last thing that it waits for is settled, so the time grows
/// with the program and not with its square.
class ListScheduler {
public:
  ListScheduler(ModuleOp module, const Settings &settings) : module(module), settings(settings) {
    for (Operation &op : mainOf(module).front()) {
      if (writes(&op))
        ++pendingStores[bufferOf(&op)];
      else if (op.getNumResults() == 0 || !isArray(op.getResult(0)))
        continue;
      nodes[&op] = {.shape = shapeOf(&op), .position = all.size()};
      all.push_back(&op);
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
    std::optional<int> shape;
    size_t position = 0;
    /// The most operations with a shape on a path from here to a result.
    unsigned height = 0;
    /// Its operands that are blocked, and the buffers that it reads before they are whole.
    size_t blockers = 0;
    /// Whether running it may take a loop.
    bool sums = false;
    State state = State::Blocked;
  };

  std::optional<int> shapeOf(Operation *op) const {
    if (isa<wide::CallOp>(op))
      return wide::CallOp::kShape;
    if (auto stages = dyn_cast<StagesOp>(op)) {
      int pass = 0;
      for (unsigned high = basisOf(module).getLogN(); high > stages.getHigh(); ++pass)
        high -= passesOf(module)[pass];
      return pass;
    }
    // A narrow mix is repeated for each target limb, and so is little more than a load.
    auto mix = dyn_cast<MixOp>(op);
    if (!mix)
      return std::nullopt;
    MatrixType matrix = mix.getMatrix().getType();
    bool narrow = matrix.getSources() + matrix.getCorrected() <= settings.fusedMixTerms();
    // Walking the limbs takes one arithmetic that holds all their moduli.
    if (narrow || llvm::is_contained(moduliOf(basisOf(module), arrayOf(mix)), kGoldilocks))
      return std::nullopt;
    return BodyOp::kMix;
  }

  void measureHeights() {
    DenseMap<Value, unsigned> bufferHeights;
    for (Operation *op : llvm::reverse(all)) {
      unsigned height = writes(op) ? bufferHeights[bufferOf(op)] : 0;
      for (Operation *user : op->getUsers())
        height = std::max(height, nodes[user].height);
      nodes[op].height = height += nodes[op].shape.has_value();
      for (Value buffer : buffersReadBy(op))
        bufferHeights[buffer] = std::max(bufferHeights[buffer], height);
    }
  }

  int mostUrgentShape() {
    int shape = BodyOp::kPointwise;
    std::pair<unsigned, size_t> best;
    for (auto &[each, operations] : ready)
      for (Operation *op : operations)
        if (std::pair urgency(nodes[op].height, all.size() - nodes[op].position); urgency > best)
          std::tie(best, shape) = std::pair(urgency, each);
    return shape;
  }

  Step takeStep(int shape) {
    step = Step{shape, {}};
    for (Operation *op : std::exchange(ready[shape], {}))
      admit(op);
    ready.erase(shape);
    for (Operation *op : std::exchange(readyStores, {}))
      admit(op);

    Step done = std::exchange(step, Step{kBetweenSteps, {}});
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
    if (node.shape.value_or(step.shape) != step.shape) {
      ready[*node.shape].push_back(op);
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
    bool takesStores = step.shape >= BodyOp::kPointwise;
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
  bool canRun(const Node &node) const { return !node.sums || step.shape != BodyOp::kMix; }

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

  static constexpr int kBetweenSteps = INT_MIN;

  ModuleOp module;
  const Settings &settings;
  std::vector<Operation *> all;
  DenseMap<Operation *, Node> nodes;
  DenseMap<Value, unsigned> pendingStores;
  DenseMap<Value, SmallVector<Operation *>> readers;
  /// What waits only for a step of its shape, or for any that takes stores.
  std::map<int, SmallVector<Operation *>> ready;
  SmallVector<Operation *> readyStores;
  Step step = {kBetweenSteps, {}};
};

} // namespace

std::vector<Step> orderIntoSteps(ModuleOp module, const Settings &settings) {
  return ListScheduler(module, settings).run();
}

} // namespace ringsmith
