// tile-truncate-transforms, which Passes.td describes.
#include "compiler/Transforms/Tile/Passes.h"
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

#define GEN_PASS_DEF_TRUNCATETRANSFORMS
#include "compiler/Transforms/Tile/Passes.h.inc"

namespace {

struct TruncateTransformsPass : impl::TruncateTransformsBase<TruncateTransformsPass> {
  LogicalResult runOnProgram(ProgramOp program) override {
    if (settings().schedule.hadamard != Hadamard::Karatsuba)
      return success();
    DenseSet<Operation *> seen;
    for (auto first : program.getOps<StagesOp>()) {
      if (first.getInverse() || first.getLow() != 0 || first.getTruncated() || seen.contains(first))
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
            doubleFinalFactors(stages, program.getBasis());
        }
      }
    }
    return success();
  }
};

} // namespace
} // namespace ringsmith
