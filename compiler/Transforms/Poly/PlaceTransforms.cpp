// poly-place-transforms, which Passes.td describes.
#include "compiler/Support/Rewrite.h"
#include "compiler/Transforms/Poly/Passes.h"

using namespace mlir;
using namespace ringsmith::poly;

namespace ringsmith {
namespace {

/// Whether the operation commutes with the transforms and keeps the axes.
bool isLinear(Operation *op) {
  return isa_and_nonnull<AddOp, SubOp, NegOp, ScaleOp, AutomorphismOp>(op);
}

Value ntt(PatternRewriter &rewriter, Location location, Value x) {
  return rewriter.createOrFold<NttOp>(location, typeOf(x).with(Form::Eval), x);
}

/// The operation again, on the evaluation forms of its operands.
Value onEvaluations(PatternRewriter &rewriter, Operation *op) {
  auto operands = llvm::map_to_vector(op->getOperands(),
                                      [&](Value x) { return ntt(rewriter, op->getLoc(), x); });
  Type type = typeOf(op->getResult(0)).with(Form::Eval);
  return rewriter
      .create(op->getLoc(), op->getName().getIdentifier(), operands, type, op->getAttrs())
      ->getResult(0);
}

void replaceThroughEvaluations(PatternRewriter &rewriter, Operation *op) {
  rewriter.replaceOpWithNewOp<InttOp>(op, op->getResult(0).getType(), onEvaluations(rewriter, op));
}

/// a b = intt(ntt(a) ntt(b))
LogicalResult multiplyPointwise(MulOp mul, PatternRewriter &rewriter) {
  if (mul.getType().getForm() != Form::Coeff)
    return failure();
  replaceThroughEvaluations(rewriter, mul);
  return success();
}

/// intt(a) + intt(b) = intt(a + b), and likewise for the other linear operations and for sums.
template <typename Op>
LogicalResult postponeInverses(Op op, PatternRewriter &rewriter) {
  auto isSpent = [&](Value x) {
    return x.getDefiningOp<InttOp>() && llvm::all_equal(x.getUsers());
  };
  if (!llvm::all_of(op->getOperands(), isSpent))
    return failure();
  replaceThroughEvaluations(rewriter, op);
  return success();
}

/// The leaves of a linear expression, by what their evaluation form would cost.
struct Leaves {
  unsigned inverses = 0;
  unsigned newTransforms = 0;

  void add(Value x, unsigned depth) {
    if (x.getDefiningOp<InttOp>()) {
      ++inverses;
    } else if (llvm::none_of(x.getUsers(), llvm::IsaPred<NttOp>)) {
      if (depth == 0 || !isLinear(x.getDefiningOp()))
        ++newTransforms;
      else
        addOperands(x.getDefiningOp(), depth - 1);
    }
  }

  void addOperands(Operation *op, unsigned depth) {
    for (Value operand : op->getOperands())
      add(operand, depth);
  }
};

/// ntt(intt(a) + b) = a + ntt(b), where that needs no more transforms than the one it replaces.
LogicalResult cancelThroughLinear(NttOp transform, PatternRewriter &rewriter) {
  constexpr unsigned kSearchDepth = 6;
  Operation *op = transform.getInput().getDefiningOp();
  if (!isLinear(op))
    return failure();
  Leaves leaves;
  leaves.addOperands(op, kSearchDepth);
  if (leaves.inverses == 0 || leaves.newTransforms > 1)
    return failure();
  rewriter.replaceOp(transform, onEvaluations(rewriter, op));
  return success();
}

/// Transforms a polynomial once, not once for each of its repeats.
template <typename Transform>
LogicalResult transformBeforeBroadcast(Transform transform, PatternRewriter &rewriter) {
  auto broadcast = transform.getInput().template getDefiningOp<BroadcastOp>();
  if (!broadcast)
    return failure();
  PolyType narrow = transform.getType().withoutAxis(broadcast.getAxis());
  Value once = Transform::create(rewriter, transform.getLoc(), narrow, broadcast.getInput());
  rewriter.replaceOpWithNewOp<BroadcastOp>(transform, transform.getType(), once,
                                           broadcast.getAxis());
  return success();
}

} // namespace

#define GEN_PASS_DEF_PLACETRANSFORMS
#include "compiler/Transforms/Poly/Passes.h.inc"

namespace {

struct PlaceTransformsPass : impl::PlaceTransformsBase<PlaceTransformsPass> {
  LogicalResult run(ModuleOp module) override {
    RewritePatternSet patterns(&getContext());
    patterns.add(multiplyPointwise).add(cancelThroughLinear);
    patterns.add(postponeInverses<AddOp>).add(postponeInverses<SubOp>).add(postponeInverses<NegOp>);
    patterns.add(postponeInverses<ScaleOp>).add(postponeInverses<AutomorphismOp>);
    patterns.add(postponeInverses<SumOp>);
    patterns.add(transformBeforeBroadcast<NttOp>).add(transformBeforeBroadcast<InttOp>);
    rewrite(module, std::move(patterns));
    return success();
  }
};

} // namespace
} // namespace ringsmith
