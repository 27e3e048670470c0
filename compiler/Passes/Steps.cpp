#include "compiler/Passes/Steps.h"
#include "compiler/Support/Program.h"
#include "dialects/Support/NumberTheory.h"
#include "dialects/Wide/Wide.h"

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

class ListScheduler {
public:
  ListScheduler(ModuleOp module, const Settings &settings) : module(module), settings(settings) {
    for (Operation &op : mainOf(module).front()) {
      if (writes(&op))
        ++pendingStores[bufferOf(&op)];
      else if (op.getNumResults() == 0 || !isArray(op.getResult(0)))
        continue;
      waiting.push_back(&op);
      nodes[&op].shape = shapeOf(&op);
    }
    measureHeights();
  }

  std::vector<Step> run() {
    std::vector<Step> steps;
    while (llvm::any_of(waiting, writes)) {
      Step &step = steps.emplace_back(Step{mostUrgentShape(), {}});
      classify(step.shape);
      llvm::erase_if(waiting, [&](Operation *op) {
        if (nodes[op].state != State::Now)
          return false;
        nodes[op].state = State::Done;
        step.operations.push_back(op);
        if (writes(op))
          --pendingStores[bufferOf(op)];
        return true;
      });
    }
    return steps;
  }

private:
  /// An optional operation could run now, but waits until something needs it.
  enum class State : uint8_t { Blocked, Optional, Now, Done };

  struct Node {
    std::optional<int> shape;
    /// The most operations with a shape on a path from here to a result.
    unsigned height = 0;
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
    bool narrow =
        matrix.getSources() + matrix.getCorrected() <= settings.schedule.fusedMixTerms.value_or(2);
    // Walking the limbs takes one arithmetic that holds all their moduli.
    if (narrow || llvm::is_contained(moduliOf(basisOf(module), arrayOf(mix)), kGoldilocks))
      return std::nullopt;
    return BodyOp::kMix;
  }

  void measureHeights() {
    DenseMap<Value, unsigned> bufferHeights;
    for (Operation *op : llvm::reverse(waiting)) {
      unsigned height = writes(op) ? bufferHeights[bufferOf(op)] : 0;
      for (Operation *user : op->getUsers())
        height = std::max(height, nodes[user].height);
      nodes[op].height = height += nodes[op].shape.has_value();
      for (Value buffer : buffersReadBy(op))
        bufferHeights[buffer] = std::max(bufferHeights[buffer], height);
    }
  }

  bool hasOperandIn(Operation *op, State state) {
    return llvm::any_of(op->getOperands(), [&](Value operand) {
      return isArray(operand) && nodes[operand.getDefiningOp()].state == state;
    });
  }

  bool isReady(Operation *op) {
    bool awaitsStore = llvm::any_of(
        buffersReadBy(op), [&](Value buffer) { return pendingStores.lookup(buffer) != 0; });
    return !awaitsStore && !hasOperandIn(op, State::Blocked);
  }

  int mostUrgentShape() {
    Node best{.shape = BodyOp::kPointwise};
    for (Operation *op : waiting) {
      Node &node = nodes[op];
      bool ready = isReady(op);
      node.state = ready && !node.shape ? State::Optional : State::Blocked;
      if (ready && node.shape && node.height > best.height)
        best = node;
    }
    return best.shape.value_or(BodyOp::kPointwise);
  }

  void classify(int shape) {
    // A kernel that walks the limbs takes only what follows its mixes, and has no inner loops.
    bool walksLimbs = shape == BodyOp::kMix;
    for (Operation *op : waiting) {
      Node &node = nodes[op];
      bool follows = hasOperandIn(op, State::Now);
      if (!isReady(op) || node.shape.value_or(shape) != shape || (walksLimbs && isa<SumOp>(op)))
        node.state = State::Blocked;
      else if (node.shape || follows ||
               (isa<StoreOp>(op) && !walksLimbs && shape != wide::CallOp::kShape))
        runNow(op);
      else
        node.state = State::Optional;
    }
  }

  void runNow(Operation *op) {
    nodes[op].state = State::Now;
    for (Value operand : op->getOperands()) {
      Operation *source = operand.getDefiningOp();
      if (isArray(operand) && !isa<LoadOp>(source) && nodes[source].state == State::Optional)
        runNow(source);
    }
  }

  ModuleOp module;
  const Settings &settings;
  std::vector<Operation *> waiting;
  DenseMap<Operation *, Node> nodes;
  DenseMap<Value, unsigned> pendingStores;
};

} // namespace

std::vector<Step> orderIntoSteps(ModuleOp module, const Settings &settings) {
  return ListScheduler(module, settings).run();
}

} // namespace ringsmith
