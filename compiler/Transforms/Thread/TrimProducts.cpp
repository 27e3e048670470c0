// tile-trim-products, which Passes.td describes.
#include "compiler/Transforms/Thread/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace ringsmith::thread;

namespace ringsmith {

/// (0 + x y) + z becomes z + x y.
static void addInProduct(arith::AddIOp sum) {
  for (unsigned side : {0, 1}) {
    auto product = sum->getOperand(side).getDefiningOp<MultiplyAddOp>();
    if (!product || product.getBits() != modarith::kIfmaWidth || !product->hasOneUse() ||
        !matchPattern(product.getSum(), m_Zero()))
      continue;
    product->moveBefore(sum);
    product.getSumMutable().set(sum->getOperand(1 - side));
    sum.replaceAllUsesWith(product.getResult());
    return sum.erase();
  }
}

static bool isMask(Operation *op) {
  APInt mask;
  return isa<arith::AndIOp>(op) && matchPattern(op->getOperand(1), m_ConstantInt(&mask)) &&
         mask.isMask(modarith::kIfmaWidth);
}

/// Erases each mask to 52 bits that nothing could tell from its absence. A carry only moves up, so
/// the high bits of a term matter only if those of its sum do.
static void eraseMasks(ModuleOp module) {
  DenseSet<Operation *> mayBeUnmasked;
  auto readsLowBits = [&](OpOperand &use) {
    Operation *user = use.getOwner();
    auto product = dyn_cast<MultiplyAddOp>(user);
    return (product && use != product.getSumMutable()) || isMask(user) ||
           mayBeUnmasked.contains(user);
  };
  module.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (!llvm::all_of(op->getUses(), readsLowBits))
      return;
    if (isa<arith::AddIOp, arith::SubIOp, MultiplyAddOp>(op)) {
      mayBeUnmasked.insert(op);
    } else if (isMask(op)) {
      op->replaceAllUsesWith(op->getOperands().take_front());
      op->erase();
    }
  });
}

#define GEN_PASS_DEF_TRIMPRODUCTS
#include "compiler/Transforms/Thread/Passes.h.inc"

namespace {

struct TrimProductsPass : impl::TrimProductsBase<TrimProductsPass> {
  LogicalResult run(ModuleOp module) override {
    eraseMasks(module);
    module.walk(addInProduct);
    return success();
  }
};

} // namespace
} // namespace ringsmith
