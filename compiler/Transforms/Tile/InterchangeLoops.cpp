// tile-interchange-loops, which Passes.td describes.
#include "compiler/Support/Program.h"
#include "compiler/Transforms/Tile/Passes.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

#define GEN_PASS_DEF_INTERCHANGELOOPS
#include "compiler/Transforms/Tile/Passes.h.inc"

namespace {

struct InterchangeLoopsPass : impl::InterchangeLoopsBase<InterchangeLoopsPass> {
  LogicalResult runOnProgram(ProgramOp /*main*/) override {
    if (settings().device.isGpu())
      return success();
    getOperation().walk([](LoopOp loop) {
      // The exchanges between butterflies are barriers already.
      if (contains<StagesOp>(loop))
        return;
      auto b = OpBuilder::atBlockBegin(loop.getBody());
      SyncOp::create(b, loop.getLoc(), Reach::Block);
    });
    return success();
  }
};

} // namespace
} // namespace ringsmith
