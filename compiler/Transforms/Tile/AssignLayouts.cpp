// tile-assign-layouts, which Passes.td describes.
#include "compiler/Transforms/Tile/Passes.h"
#include "compiler/Transforms/Tile/Tiling.h"

#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

class LayoutAssigner {
public:
  LayoutAssigner(BodyOp body, const Tiling &tiling, const Settings &settings)
      : body(body), tiling(tiling), settings(settings) {}

  void run() {
    body.walk([&](StagesOp stages) { splitIntoPhases(stages); });
    body.walk([&](Operation *op) { followOperands(op); });
    body.walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) { followUsers(op); });
    body.walk([&](Operation *op) { insertExchanges(op); });
  }

private:
  static void setLayout(Value value, LayoutAttr layout) {
    value.setType(FragmentType::get(value.getContext(), layout));
  }

  bool isCoalesced(LayoutAttr layout) const {
    // Eight words fill at least one sector of 32 bytes, the unit in which a GPU moves memory.
    constexpr unsigned kLeastRunBits = 3;
    return layout == tiling.memory || runBitsOf(layout, settings) >= kLeastRunBits;
  }

  LayoutAttr forMemory(LayoutAttr wanted) const {
    return wanted && isCoalesced(wanted) ? wanted : tiling.memory;
  }

  void splitIntoPhases(StagesOp stages) {
    SmallVector<Phase> phases = tiling.phases;
    if (stages.getInverse())
      std::ranges::reverse(phases);
    OpBuilder b(stages);
    ValueRange values = stages.getInputs();
    for (const Phase &phase : phases) {
      SmallVector<Type> types(values.size(), b.getType<FragmentType>(phase.layout));
      ValueRange factors = phase.high == stages.getHigh() ? stages.getFactors() : ValueRange();
      values = StagesOp::create(b, stages.getLoc(), types, values, factors, phase.low, phase.high,
                                stages.getInverse(), stages.getTruncated() && phase.low == 0,
                                /*twiddles=*/Value())
                   .getResults();
    }
    stages.replaceAllUsesWith(values);
    stages.erase();
  }

  /// A map stays in the layout of a transformed operand, unless it also has one from memory: then
  /// one exchange serves all such maps, and their stores too.
  void followOperands(Operation *op) {
    if (auto loop = dyn_cast<LoopOp>(op)) {
      for (auto [sum, term] :
           llvm::zip(loop.getSums(), loop.getBody()->getTerminator()->getOperands()))
        setLayout(sum, layoutOf(term) ? layoutOf(term) : tiling.memory);
      return;
    }
    if (!op->hasTrait<Map>())
      return;
    if (auto product = dyn_cast<MulOp>(op); product && product.getPairs())
      return setLayout(product,
                       tiling.phases.empty() ? tiling.memory : tiling.phases.back().layout);
    LayoutAttr chosen;
    bool readsMemory = false;
    for (Value operand : llvm::make_filter_range(op->getOperands(), isFragment)) {
      readsMemory |= !layoutOf(operand);
      if (layoutOf(operand) && (!chosen || !isCoalesced(chosen)))
        chosen = layoutOf(operand);
    }
    if (chosen)
      setLayout(op->getResult(0), readsMemory ? forMemory(chosen) : chosen);
  }

  /// The layout in which an operation takes an operand.
  LayoutAttr wantedBy(OpOperand &use) const {
    Operation *op = use.getOwner();
    if (writesArray(op))
      return forMemory(layoutOf(use.get()));
    if (auto yield = dyn_cast<YieldOp>(op))
      return layoutOf(yield.getParentOp().getResult(use.getOperandNumber()));
    return layoutOf(op->getResult(0));
  }

  /// What comes straight from memory is read in the layout that a user wants, if that is efficient.
  void followUsers(Operation *op) {
    for (Value result : op->getResults())
      if (!layoutOf(result))
        setLayout(result, forMemory(wantedBy(*result.use_begin())));
  }

  void insertExchanges(Operation *op) {
    for (OpOperand &use : op->getOpOperands()) {
      if (!isFragment(use.get()) || layoutOf(use.get()) == wantedBy(use))
        continue;
      Value &exchanged = exchanges[{use.get(), wantedBy(use)}];
      if (!exchanged) {
        OpBuilder b(op);
        exchanged =
            ExchangeOp::create(b, op->getLoc(), b.getType<FragmentType>(wantedBy(use)), use.get());
      }
      use.set(exchanged);
    }
  }

  BodyOp body;
  const Tiling &tiling;
  const Settings &settings;
  DenseMap<std::pair<Value, LayoutAttr>, Value> exchanges;
};

} // namespace

#define GEN_PASS_DEF_ASSIGNLAYOUTS
#include "compiler/Transforms/Tile/Passes.h.inc"

namespace {

struct AssignLayoutsPass : impl::AssignLayoutsBase<AssignLayoutsPass> {
  LogicalResult runOnProgram(ProgramOp program) override {
    for (auto body : getOperation().getOps<BodyOp>())
      if (!body.getKernel())
        return mustFollow("tile-form-kernels");
    FailureOr<DenseMap<BodyOp, Tiling>> tilings = chooseTilings(program, settings());
    if (failed(tilings))
      return failure();
    for (auto body : getOperation().getOps<BodyOp>()) {
      const Tiling &tiling = (*tilings)[body];
      // Release builds of MLIR make attributes without verifying them.
      auto layouts = llvm::map_to_vector(tiling.phases, [](Phase phase) { return phase.layout; });
      layouts.push_back(tiling.memory);
      for (LayoutAttr layout : layouts)
        if (failed(LayoutAttr::verify([&] { return body.emitOpError(); }, layout.getRegisters(),
                                      layout.getThreads(), layout.getBlocks())))
          return failure();
      LayoutAssigner(body, tiling, settings()).run();
      body.setRegisterCap(tiling.registerCap);
      if (tiling.cluster > 1)
        body.setCluster(tiling.cluster);
      if (tiling.repeat > 1)
        body.setRepeat(tiling.repeat);
    }
    return success();
  }
};

} // namespace
} // namespace ringsmith
