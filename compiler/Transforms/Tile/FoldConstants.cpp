// tile-fold-constants, which Passes.td describes.
#include "compiler/Support/Rewrite.h"
#include "compiler/Transforms/Tile/Passes.h"
#include "dialects/Support/NumberTheory.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

/// Multiplies row j of `values` by the factor of limb j.
Words scaleRows(ArrayRef<uint64_t> values, ScaleOp scale) {
  ArrayRef<uint64_t> factors = residuesOf(scale.getConstants());
  ArrayRef<uint64_t> moduli = moduliOf(programOf(scale).getBasis(), arrayOf(scale));
  Words result;
  for (auto [index, value] : llvm::enumerate(values)) {
    size_t limb = index / (values.size() / moduli.size());
    result.push_back(mulMod(value, factors[limb], moduli[limb]));
  }
  return result;
}

/// The operand with the constants of the operation that computes `value`, if it has any.
OpOperand *multiplierOf(Value value) {
  if (auto scale = value.getDefiningOp<ScaleOp>())
    return &scale.getConstantsMutable();
  if (auto stages = value.getDefiningOp<StagesOp>(); stages && !stages.getFactors().empty())
    return &stages.getFactorsMutable()[0];
  // A copy multiplies by nothing, and is faster for it.
  if (auto mix = value.getDefiningOp<MixOp>(); mix && !mix.getMatrix().getType().getCopy())
    return &mix.getMatrixMutable();
  return nullptr;
}

/// Collects the multipliers that can take over a product of `value` by constants.
bool collectMultipliers(Value value, SmallVectorImpl<OpOperand *> &multipliers) {
  if (!value.hasOneUse())
    return false;
  if (OpOperand *multiplier = multiplierOf(value)) {
    multipliers.push_back(multiplier);
    return true;
  }
  Operation *op = value.getDefiningOp();
  return isa<AddOp, SubOp, NegOp>(op) && llvm::all_of(op->getOperands(), [&](Value term) {
           return collectMultipliers(term, multipliers);
         });
}

void foldInto(OpOperand *multiplier, ScaleOp scale, PatternRewriter &rewriter) {
  Value old = multiplier->get();
  Value folded;
  rewriter.setInsertionPoint(multiplier->getOwner());
  if (auto matrix = old.getDefiningOp<MatrixOp>()) {
    MatrixAttr m = matrix.getValue();
    folded = MatrixOp::create(rewriter, old.getLoc(), old.getType(),
                              rewriter.getAttr<MatrixAttr>(m.getSourceModulus(), m.getSourceCount(),
                                                           m.getFactors(), m.getOffsets(),
                                                           m.getCorrectionModulus(), m.getWeights(),
                                                           scaleRows(m.getEntries(), scale),
                                                           scaleRows(m.getBiases(), scale)));
  } else {
    folded = ConstantsOp::create(rewriter, old.getLoc(), old.getType(),
                                 asSigned(scaleRows(residuesOf(old), scale)));
  }
  rewriter.modifyOpInPlace(multiplier->getOwner(), [&] { multiplier->set(folded); });
}

LogicalResult foldScale(ScaleOp scale, PatternRewriter &rewriter) {
  SmallVector<OpOperand *> multipliers;
  if (!collectMultipliers(scale.getInput(), multipliers))
    return failure();
  for (OpOperand *multiplier : multipliers)
    foldInto(multiplier, scale, rewriter);
  rewriter.replaceOp(scale, scale.getInput());
  return success();
}

} // namespace

#define GEN_PASS_DEF_FOLDCONSTANTS
#include "compiler/Transforms/Tile/Passes.h.inc"

namespace {

struct FoldConstantsPass : impl::FoldConstantsBase<FoldConstantsPass> {
  LogicalResult runOnProgram(ProgramOp program) override {
    RewritePatternSet patterns(&getContext());
    patterns.add(foldScale);
    rewrite(program, std::move(patterns));
    return success();
  }
};

} // namespace
} // namespace ringsmith
