#include "compiler/Conversion/TileToThread/Prefetch.h"
#include "compiler/Conversion/TileToThread/GlobalMemory.h"

using namespace mlir;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

/// The phases since all threads last met.
struct Stretch {
  SmallVector<Block::iterator> ends;

  Stretch(const Thread &thread, LayoutAttr layout) {
    if (vectorLanesOf(layout, thread.settings) == 1 || layout.getThreads().front() != 0)
      return;
    ends = {thread.b.getInsertionPoint()};
    for (Operation &op :
         llvm::reverse(llvm::make_range(thread.b.getBlock()->begin(), ends.front()))) {
      auto barrier = dyn_cast<BarrierOp>(op);
      if (op.getNumRegions() > 0 || (barrier && barrier.getThreads() == layout.getThreadCount()))
        break;
      if (barrier)
        ends.emplace_back(&op);
    }
  }

  /// `address` emits that of register 0.
  void ask(const Thread &thread, LayoutAttr layout, function_ref<Value()> address) const {
    IntegerBuilder &b = thread.b;
    OpBuilder::InsertionGuard guard(b);
    int64_t bytes = thread.settings.storageBytes;
    for (auto [number, end] : llvm::enumerate(ends)) {
      b.setInsertionPoint(b.getBlock(), end);
      Value first = address();
      for (size_t r = number; r < layout.getRegisterCount(); r += ends.size())
        if (int64_t index = layout.getRegisterIndex(r); index * bytes % kCacheLineBytes == 0)
          PrefetchOp::create(b, first, index * bytes);
    }
  }
};

} // namespace

void prefetchNextTurn(const Thread &thread, LoopOp loop) {
  IntegerBuilder &b = thread.b;
  for (Operation &op : *loop.getBody()) {
    auto mix = dyn_cast<MixOp>(op);
    bool isDigit = mix && mix.getMatrix().getType().getDigits();
    if (!isDigit && !isa<LoadOp>(op))
      return;
    // A list has no entry after its last, and a repeat is small.
    if (auto view = cast<ViewType>(op.getOperand(0).getType());
        view.getListAxis() || view.getRepeatBits() > 0)
      continue;
    LayoutAttr layout = layoutOf(op.getResult(0));
    Stretch stretch(thread, layout);
    if (stretch.ends.size() < 2)
      return;
    unsigned sources = isDigit ? mix.getMatrix().getType().getSources() : 1;
    for (unsigned source = 0; source < sources; ++source) {
      stretch.ask(thread, layout, [&] {
        Thread next = thread;
        Value turn = next.axes.back() = b.add(next.axes.back(), 1);
        Value limb = isDigit ? b.add(b.mul(turn, sources), source) : thread.limb;
        return firstAddress(next, op.getOperand(0), limb, layout);
      });
    }
  }
}

} // namespace ringsmith
