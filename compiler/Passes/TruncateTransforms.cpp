// The Karatsuba-fused Hadamard product, if the schedule asks for it. Between a forward and an
// inverse transform that both leave out the stage of bit 0, adjacent entries are a polynomial
// modulo X^2 - w, and are multiplied as such. That stage has half of all twiddles.
//
// It applies only to evaluations that nothing else sees, since they are no longer point values.
#include "compiler/Passes/Passes.h"
#include "compiler/Support/Program.h"
#include "dialects/Support/NumberTheory.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

static bool isRingOperation(Operation *op) {
  return isa<AddOp, SubOp, NegOp, MulOp, ScaleOp, SumOp>(op);
}

/// The operations on the evaluations that meet those of `first`, up to the transforms around them.
static SetVector<Operation *> regionAround(StagesOp first) {
  SetVector<Operation *> region;
  region.insert(first);
  for (size_t i = 0; i < region.size(); ++i) {
    Operation *op = region[i];
    auto stages = dyn_cast<StagesOp>(op);
    if (isRingOperation(op) || (stages && !stages.getInverse()))
      region.insert_range(op->getUsers());
    if (isRingOperation(op) || (stages && stages.getInverse()))
      for (Value operand : llvm::make_filter_range(op->getOperands(), isArray))
        region.insert(operand.getDefiningOp());
  }
  return region;
}

/// One stage fewer doubles its values once less.
static void doubleFinalFactors(StagesOp stages, BasisAttr basis) {
  while (stages.getFactors().empty())
    stages = cast<StagesOp>(*stages->user_begin());
  Value old = stages.getFactors().front();
  Words factors(residuesOf(old));
  for (auto [factor, q] : llvm::zip(factors, moduliOf(basis, arrayOf(stages.getResult(0)))))
    factor = addMod(factor, factor, q);
  OpBuilder b(stages);
  stages.getFactorsMutable().assign(
      ConstantsOp::create(b, old.getLoc(), old.getType(), asSigned(factors)));
}

LogicalResult truncateTransforms(ModuleOp module, const Settings &settings) {
  if (settings.schedule.hadamard != Hadamard::Karatsuba)
    return success();
  DenseSet<Operation *> seen;
  for (auto first : mainOf(module).getOps<StagesOp>()) {
    if (first.getInverse() || first.getLow() != 0 || seen.contains(first))
      continue;
    SetVector<Operation *> region = regionAround(first);
    seen.insert_range(region);
    bool isClosed = llvm::all_of(
        region, [](Operation *op) { return isRingOperation(op) || isa<StagesOp>(op); });
    if (!isClosed || llvm::none_of(region, llvm::IsaPred<MulOp>))
      continue;
    for (Operation *op : region) {
      if (auto product = dyn_cast<MulOp>(op))
        product.setPairs(true);
      if (auto stages = dyn_cast<StagesOp>(op)) {
        stages.setTruncated(true);
        if (stages.getInverse())
          doubleFinalFactors(stages, basisOf(module));
      }
    }
  }
  return success();
}

} // namespace ringsmith
