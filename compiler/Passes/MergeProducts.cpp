// Adds products in double width, so that a sum of them is reduced once. It runs before bounds are
// known, and so merges only what the arithmetic could hold with fully reduced operands.
#include "compiler/Passes/Passes.h"
#include "compiler/Support/Program.h"

using namespace mlir;
using namespace ringsmith::modarith;

namespace ringsmith {

/// All operands of a sum are alive together.
constexpr unsigned kMaxTerms = 8;

static void merge(AddOp sum) {
  auto first = sum.getLhs().getDefiningOp<DotOp>();
  auto second = sum.getRhs().getDefiningOp<DotOp>();
  if (!first || !second || !first->hasOneUse() || !second->hasOneUse() ||
      first.getDivided() != second.getDivided())
    return;
  unsigned terms = first.getLhs().size() + second.getLhs().size();
  if (terms > kMaxTerms || !rulesOf(sum).dot(terms, terms, first.getDivided()))
    return;

  auto lhs = llvm::to_vector(llvm::concat<Value>(first.getLhs(), second.getLhs()));
  auto rhs = llvm::to_vector(llvm::concat<Value>(first.getRhs(), second.getRhs()));
  OpBuilder b(sum);
  sum.replaceAllUsesWith(
      DotOp::create(b, sum.getLoc(), sum.getType(), sum.getModulus(), lhs, rhs, first.getDivided())
          .getResult());
  sum.erase();
  first.erase();
  second.erase();
}

LogicalResult mergeProducts(ModuleOp module, const Settings &) {
  module.walk(merge);
  return success();
}

} // namespace ringsmith
