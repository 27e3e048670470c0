#include "compiler/Conversion/PolyToTile/Patterns.h"

using namespace mlir;
using namespace ringsmith::poly;

namespace ringsmith {

/// The other factor, if this use is a product with memory that only a sum along its last axis sees.
static Value factorsOf(OpOperand &use) {
  auto product = dyn_cast<MulOp>(use.getOwner());
  if (!product || !product->hasOneUse())
    return {};
  auto sum = dyn_cast<SumOp>(*product->user_begin());
  Value other = product->getOperand(1 - use.getOperandNumber());
  return sum && sum.getAxis() == sum.getType().getRank() && isView(other) ? other : Value();
}

std::optional<DigitProduct> DigitProduct::match(SumOp sum) {
  auto product = sum.getInput().getDefiningOp<MulOp>();
  if (!product)
    return std::nullopt;
  for (OpOperand &use : product->getOpOperands()) {
    auto digits = use.get().getDefiningOp<NttOp>();
    auto raise = digits ? digits.getInput().getDefiningOp<RaiseDigitsOp>() : RaiseDigitsOp();
    if (!raise || !raise->hasOneUse() || !llvm::all_of(digits->getUses(), factorsOf))
      continue;
    // Digits are counted from the first limb, so the first part of a join knows its own.
    auto join = raise.getInput().getDefiningOp<JoinLimbsOp>();
    auto inverse = (join ? join.getInputs().front() : raise.getInput()).getDefiningOp<InttOp>();
    if (!inverse)
      continue;
    RingAttr sources = inverse.getType().getRing();
    RingAttr targets = raise.getType().getRing();
    if (targets.getLimbCount() <= sources.getLimbCount() &&
        targets == sources.slice(0, targets.getLimbCount()))
      return DigitProduct{raise, inverse.getInput(), factorsOf(use)};
  }
  return std::nullopt;
}

} // namespace ringsmith
