// modarith-merge-products, which Passes.td describes.
#include "compiler/Transforms/ModArith/Passes.h"

using namespace mlir;
using namespace ringsmith::modarith;

namespace ringsmith {

/// All operands of a sum are alive together. Those of 8 terms take 32 registers in 64-bit words,
/// half of the smallest usual register cap.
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

#define GEN_PASS_DEF_MERGEPRODUCTS
#include "compiler/Transforms/ModArith/Passes.h.inc"

namespace {

struct MergeProductsPass : impl::MergeProductsBase<MergeProductsPass> {
  LogicalResult run(ModuleOp module) override {
    module.walk(merge);
    return success();
  }
};

} // namespace
} // namespace ringsmith
