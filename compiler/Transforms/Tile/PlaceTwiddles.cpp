// tile-place-twiddles, which Passes.td describes.
#include "compiler/Transforms/Tile/Passes.h"
#include "compiler/Transforms/Tile/SharedMemory.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

#define GEN_PASS_DEF_PLACETWIDDLES
#include "compiler/Transforms/Tile/Passes.h.inc"

namespace {

/// The row pass has a twiddle for each word. Unless several polynomials share it, that table costs
/// as much traffic as they do, so a block does better to generate its part. A copy of the part pays
/// if the first stages would otherwise wait for it, as an inverse's do.
TwiddlePath usualPath(BodyOp body, const BodyUse &use, StagesOp first, const Device &device) {
  if (body.getShape().getPass() != programOf(body).getPasses().size() - 1)
    return TwiddlePath::Direct;
  // The short threads of a small launch have registers to spare, and gain by every access saved.
  if (first->getParentOfType<LoopOp>() && body.getAnyLayout().getRegisterCount() <= 4 &&
      !takesWaves(body, use, device))
    return TwiddlePath::Registers;
  if (first->getParentOfType<LoopOp>() || use.maxPolynomials * first.getNumResults() <= 2)
    return TwiddlePath::Generated;
  return first.getInverse() ? TwiddlePath::Shared : TwiddlePath::Direct;
}

void placeTwiddles(BodyOp body, const BodyUse &use, const Settings &settings) {
  SmallVector<StagesOp> all;
  body.walk([&](StagesOp stages) { all.push_back(stages); });
  LayoutAttr any = body.getAnyLayout();
  if (all.empty() || body.isStaged() || any.getLanes().size() < LayoutAttr::kLaneBits)
    return;
  std::optional<TwiddlePath> given = choiceFor(body, settings.schedule).twiddlePath;
  TwiddlePath path = given.value_or(usualPath(body, use, all.front(), settings.device));
  if (path == TwiddlePath::Direct)
    return;
  // An exchange takes about as much shared memory as a block's twiddles do, and the last phase
  // has nearly all of those. Within a seventh of that memory, they leave room for three blocks.
  int64_t mostBytes = given ? INT64_MAX : settings.device.sharedBytes / 7;

  DenseMap<std::tuple<LayoutAttr, unsigned, unsigned, unsigned>, Value> known;
  ImplicitLocOpBuilder b(body.getLoc(),
                         &*llvm::find_if_not(*body.getBody(), llvm::IsaPred<SharedOp>));
  for (StagesOp stages : all) {
    LayoutAttr layout = layoutOf(stages.getResult(0));
    unsigned high = stages.getHigh();
    unsigned low = high - stages.getStageCount();
    Value &twiddles = known[{layout, low, high, stages.getInverse()}];
    if (!twiddles) {
      // In the last phase no two threads have a twiddle in common.
      bool inRegisters = path == TwiddlePath::Registers && stages.getLow() == 0;
      bool shuffles = path == TwiddlePath::Shuffle;
      int64_t bytes = 0;
      for (modarith::ArithmeticAttr each : use.arithmetics)
        if (int64_t own = twiddleBytesOf(body, layout, low, high, each.getRules());
            own <= mostBytes)
          bytes = std::max(bytes, own);
      if (bytes == 0)
        continue;
      twiddles = TwiddlesOp::create(
          b, b.getType<TwiddlesType>(), layout, low, high, stages.getInverse(),
          inRegisters || shuffles ? Value() : reserveShared(body, bytes), inRegisters, shuffles,
          /*generated=*/path == TwiddlePath::Generated || path == TwiddlePath::Registers);
    }
    stages.getTwiddlesMutable().assign(twiddles);
  }
}

struct PlaceTwiddlesPass : impl::PlaceTwiddlesBase<PlaceTwiddlesPass> {
  LogicalResult runOnProgram(ProgramOp program) override {
    if (settings().device.isGpu() && settings().schedule.twiddles != TwiddleTables::Compact)
      for (auto &[body, use] : usesOfBodies(program))
        placeTwiddles(body, use, settings());
    return success();
  }
};

} // namespace
} // namespace ringsmith
