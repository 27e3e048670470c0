// tile-avoid-masks, which Passes.td describes.
#include "compiler/Support/Integers.h"
#include "compiler/Transforms/Thread/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace ringsmith {
namespace {

bool isMask(Value value) {
  return isa<VectorType>(value.getType()) && getElementTypeOrSelf(value).isInteger(1);
}

/// All ones in each lane where the condition holds, in a register whose origin LLVM cannot see.
Value wordsOf(IntegerBuilder &b, Value condition, Type type) {
  if (Operation *logic = condition.getDefiningOp();
      isa_and_nonnull<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(logic)) {
    auto operands =
        llvm::map_to_vector(logic->getOperands(), [&](Value x) { return wordsOf(b, x, type); });
    return b.OpBuilder::create(b.getLoc(), logic->getName().getIdentifier(), operands, type)
        ->getResult(0);
  }
  Value words = arith::ExtSIOp::create(b, type, condition);
  return LLVM::InlineAsmOp::create(b, type, words, "", "=v,0", /*has_side_effects=*/false,
                                   /*is_align_stack=*/false, LLVM::tailcallkind::TailCallKind::None,
                                   LLVM::AsmDialectAttr(), ArrayAttr())
      .getResult(0);
}

/// The same value without a mask, if the operation takes one.
Value unmasked(Operation *op) {
  if (!isa<arith::SelectOp, arith::ExtUIOp>(op) || !isMask(op->getOperand(0)))
    return {};
  auto type = cast<VectorType>(op->getResult(0).getType());
  // Residues fill a register, or a half or a quarter of one. The checker still judges the rest.
  if (!llvm::is_contained({128, 256, 512}, type.getNumElements() * type.getElementTypeBitWidth()))
    return {};
  IntegerBuilder b(op->getLoc(), op);
  Type integers = type.clone(b.getIntegerType(type.getElementTypeBitWidth()));
  Value words = wordsOf(b, op->getOperand(0), integers);
  auto select = dyn_cast<arith::SelectOp>(op);
  if (!select)
    return arith::SubIOp::create(b, arith::ConstantOp::create(b, b.getZeroAttr(type)), words);
  Value yes = b.createOrFold<arith::BitcastOp>(integers, select.getTrueValue());
  Value no = b.createOrFold<arith::BitcastOp>(integers, select.getFalseValue());
  Value change = arith::AndIOp::create(b, arith::XOrIOp::create(b, yes, no), words);
  return b.createOrFold<arith::BitcastOp>(type, arith::XOrIOp::create(b, no, change));
}

} // namespace

#define GEN_PASS_DEF_AVOIDMASKS
#include "compiler/Transforms/Thread/Passes.h.inc"

namespace {

struct AvoidMasksPass : impl::AvoidMasksBase<AvoidMasksPass> {
  LogicalResult run(ModuleOp module) override {
    // Only AVX-512 has vectors of this size.
    if (settings().device.vectorBytes != 64)
      return success();
    module.walk([](Operation *op) {
      if (Value value = unmasked(op)) {
        op->getResult(0).replaceAllUsesWith(value);
        op->erase();
      }
    });
    return success();
  }
};

} // namespace
} // namespace ringsmith
