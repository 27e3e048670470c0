#include "compiler/Transforms/Tile/Budget.h"
#include "compiler/Transforms/Tile/Outline.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

/// In maps of one polynomial.
constexpr unsigned kUsualSize = 64, kTransformSize = 6;
/// Of the 512 words of a launch. The rest is for its jobs, and for stores that a cut adds.
constexpr unsigned kMaxWords = 384;

/// A cut through a loop stores the values of all its turns. Without transforms there are registers
/// and compile time to spare for avoiding that.
Budget::Budget(ArrayRef<Operation *> group)
    : maxSize(llvm::any_of(group, llvm::IsaPred<SumOp>) &&
                      llvm::none_of(group, llvm::IsaPred<StagesOp, MixOp>)
                  ? 3 * kUsualSize
                  : kUsualSize) {}

bool Budget::holds(ArrayRef<Operation *> group) {
  Budget budget(group);
  return llvm::all_of(group, [&](Operation *op) { return budget.spend(op); });
}

/// About the words of the arguments that bind an operand.
static unsigned wordsOf(Value operand) {
  if (auto load = operand.getDefiningOp<LoadOp>())
    return wordsOf(load.getView());
  if (auto view = dyn_cast<ViewType>(operand.getType()))
    return viewsOf(operand).size() *
           (1 + view.getStrideCount() + view.isPermuted() + view.knowsDigits());
  return isArray(operand) ? 1 + arrayOf(operand).getRank() : 1;
}

bool Budget::spend(Operation *op) {
  size += isa<StagesOp, MixOp>(op) ? kTransformSize : 1 + domainOf(op).getRank() / 2;
  members.insert(op);
  for (Value operand : op->getOperands())
    if (members.insert(operand.getDefiningOp()).second)
      words += wordsOf(operand);
  return size <= maxSize && words <= kMaxWords;
}

void Budget::renew() {
  size = words = 0;
  members.clear();
}

} // namespace ringsmith
