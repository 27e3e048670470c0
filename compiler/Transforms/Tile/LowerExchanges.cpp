// tile-lower-exchanges, which Passes.td describes.
#include "compiler/Transforms/Tile/Passes.h"
#include "compiler/Transforms/Tile/SharedMemory.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

#define GEN_PASS_DEF_LOWEREXCHANGES
#include "compiler/Transforms/Tile/Passes.h.inc"

namespace {

void lowerExchanges(BodyOp body, const BodyUse &use, bool prefersShuffles) {
  Value buffer;
  body.walk([&](ExchangeOp exchange) {
    LayoutAttr to = layoutOf(exchange);
    if (prefersShuffles && reachOf(body, layoutOf(exchange.getInput()), to) == Reach::Warp)
      return exchange.setShuffles(true);
    buffer = buffer ? buffer : reserveShared(body, 0);
    ImplicitLocOpBuilder b(exchange.getLoc(), exchange);
    PutOp::create(b, buffer, exchange.getInput(), to);
    exchange.replaceAllUsesWith(GetOp::create(b, exchange.getType(), buffer).getResult());
    exchange.erase();
  });
  if (!buffer)
    return;
  int64_t bytes = 0;
  for (modarith::ArithmeticAttr each : use.arithmetics)
    bytes = std::max(bytes, ExchangeArea(body, each.getRules().wordBytes()).getBytes());
  buffer.getDefiningOp<SharedOp>().setBytes(bytes);
}

struct LowerExchangesPass : impl::LowerExchangesBase<LowerExchangesPass> {
  LogicalResult runOnProgram(ProgramOp program) override {
    if (settings().device.isGpu())
      for (auto &[body, use] : usesOfBodies(program))
        lowerExchanges(body, use,
                       choiceFor(body, settings().schedule).exchange == ExchangePath::Shuffle);
    return success();
  }
};

} // namespace
} // namespace ringsmith
