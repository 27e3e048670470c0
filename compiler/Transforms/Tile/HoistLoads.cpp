// tile-hoist-loads, which Passes.td describes.
#include "compiler/Transforms/Tile/Passes.h"
#include "compiler/Transforms/Tile/SharedMemory.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

#define GEN_PASS_DEF_HOISTLOADS
#include "compiler/Transforms/Tile/Passes.h.inc"

namespace {

/// Moves a block's loads to the first of them, up to `most` in all, and says whether any moved.
bool gatherLoads(Block &block, unsigned most) {
  Operation *place = nullptr;
  bool moved = false;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (isa<WaitOp, LoopOp>(op))
      place = nullptr;
    if (!isa<LoadOp>(op) || most == 0)
      continue;
    --most;
    if (place && place != op.getPrevNode()) {
      op.moveAfter(place);
      moved = true;
    }
    place = &op;
  }
  return moved;
}

void hoistLoads(BodyOp body, const BodyUse &use, const Settings &settings) {
  const Device &device = settings.device;
  LayoutAttr layout = body.getAnyLayout();
  unsigned bytes = layout.getRegisterCount() * settings.storageBytes;
  bool isLarge = takesWaves(body, use, device);
  unsigned usual = body.getRegisterCap().value_or(255);
  // A large launch still keeps five blocks of 128 threads resident.
  unsigned cap =
      std::max(usual, std::min(isLarge ? 96U : 128U,
                               Device::kRegisters * body.getCluster() / layout.getThreadCount()));
  if (bytes > 32 ||
      (isLarge && (layout.getRegisterCount() > 4 ||
                   wavesOf(body, use, device, cap) > wavesOf(body, use, device, usual))))
    return;
  bool moved = false;
  body.walk([&](Block *block) {
    Operation *owner = block->getParentOp();
    // The gathered loads may take 256 bytes, which is half of a thread's 128 registers.
    if (!isLarge || (isa<LoopOp>(owner) && contains<StagesOp>(owner)))
      moved |= gatherLoads(*block, 256 / bytes);
  });
  if (moved && !choiceFor(body, settings.schedule).registerCap)
    body.setRegisterCap(cap);
}

struct HoistLoadsPass : impl::HoistLoadsBase<HoistLoadsPass> {
  LogicalResult runOnProgram(ProgramOp program) override {
    for (auto &[body, use] : usesOfBodies(program))
      if (settings().device.isGpu() && BodyOp(body).getShape().is(ShapeKind::Pass))
        hoistLoads(body, use, settings());
    return success();
  }
};

} // namespace
} // namespace ringsmith
