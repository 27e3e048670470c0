#include "compiler/Transforms/Thread/LaneOffsets.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::arith;

namespace ringsmith {

LaneOffsets::LaneOffsets(Value thread, int64_t lanes) : zeros{SmallVector<int64_t>(lanes, 0)} {
  known[thread] = {llvm::to_vector(llvm::seq(lanes)), /*areOwnBits=*/true};
}

ArrayRef<int64_t> LaneOffsets::of(Value scalar) const {
  auto found = known.find(scalar);
  return (found == known.end() ? zeros : found->second).lanes;
}

bool LaneOffsets::follow(Operation *op) {
  if (!isa<AddIOp, SubIOp, MulIOp, ShLIOp, ShRUIOp, AndIOp, ExtUIOp>(op))
    return false;
  Offsets result = known.lookup_or(op->getOperand(0), zeros);
  auto apply = [&](auto function) {
    for (auto [lane, offset] : llvm::enumerate(result.lanes))
      offset = function(offset, lane);
  };

  APInt constant;
  if (isa<AddIOp, SubIOp>(op)) {
    ArrayRef<int64_t> other = of(op->getOperand(1));
    int64_t sign = isa<AddIOp>(op) ? 1 : -1;
    apply([&](int64_t offset, size_t lane) { return offset + sign * other[lane]; });
    result.areOwnBits = false;
  } else if (isa<ExtUIOp>(op)) {
    // What follows from a thread's number in this way is an index, which wraps in no lane.
  } else if (!matchPattern(op->getOperands().back(), m_ConstantInt(&constant))) {
    return false;
  } else if (int64_t k = constant.getSExtValue(); isa<MulIOp, ShLIOp>(op)) {
    int64_t factor = isa<MulIOp>(op) ? k : int64_t(1) << k;
    apply([&](int64_t offset, size_t) { return offset * factor; });
    result.areOwnBits &= llvm::isPowerOf2_64(factor);
  } else if (result.areOwnBits) {
    apply([&](int64_t offset, size_t) { return isa<AndIOp>(op) ? offset & k : offset >> k; });
  } else {
    return false;
  }

  // Anything larger is a hash or an exponent, which may well wrap.
  constexpr int64_t kLargestOffset = 1 << 24;
  if (llvm::any_of(result.lanes, [](int64_t offset) { return std::abs(offset) > kLargestOffset; }))
    return false;
  if (result.lanes != zeros.lanes)
    known[op->getResult(0)] = std::move(result);
  return true;
}

} // namespace ringsmith
