// wide-expand-products, which Passes.td describes.
#include "compiler/Conversion/WideToPoly/Karatsuba.h"
#include "compiler/Conversion/WideToPoly/Passes.h"
#include "compiler/Conversion/WideToPoly/Residues.h"
#include "compiler/Support/Rewrite.h"

using namespace mlir;

namespace ringsmith::wide {
namespace {

int64_t shorterLength(ConvolveOp op) {
  return std::min(intOf(op.getLhs()).getLength(), intOf(op.getRhs()).getLength());
}

/// The cost of multiplying two coefficients. Narrow ones still take a 32-bit multiplication.
int64_t bitProducts(ConvolveOp op) {
  constexpr int64_t kLeast = 32;
  return std::max(intOf(op.getLhs()).getBits(), kLeast) *
         std::max(intOf(op.getRhs()).getBits(), kLeast);
}

/// Whether the schoolbook's one kernel should beat the five or more that transforms take. Both
/// limits are estimates, which trade its quadratic work against those launches. `kMostWork` is 128
/// products of 32 bits for each coefficient of the result. Up to `kFewestTerms` terms, the
/// schoolbook is taken whatever the schedule says, if a thread can multiply the coefficients.
bool suitsSchoolbook(ConvolveOp op, const Schedule &schedule) {
  constexpr int64_t kFewestTerms = 4;
  constexpr int64_t kMostWork = int64_t(1) << 17;
  if (shorterLength(op) <= kFewestTerms)
    return bitProducts(op) <= kShortProduct;
  return !schedule.product && shorterLength(op) * bitProducts(op) <= kMostWork;
}

/// The default number of Karatsuba's halvings, which leaves pieces of at most `kBase` coefficients.
/// That is an estimate: a halving saves a quarter of the products, and adds sums and kernels.
unsigned usualDepth(ConvolveOp op) {
  constexpr int64_t kBase = 40;
  return llvm::Log2_64_Ceil(llvm::divideCeil(shorterLength(op), kBase));
}

LogicalResult checkTransformable(ConvolveOp op) {
  if (op.getType().getLength() > int64_t(poly::RingAttr::kMaxDegree))
    return emitError(op.getLoc()) << "a product by transforms has at most "
                                  << poly::RingAttr::kMaxDegree << " coefficients or digits, not "
                                  << op.getType().getLength();
  if (op.getType().getRank() > poly::PolyType::kMaxRank + 1)
    return emitError(op.getLoc()) << "a product by transforms has at most "
                                  << poly::PolyType::kMaxRank << " leading axes";
  return success();
}

/// Makes the product a plain one, followed by the reduction modulo X^N + 1.
ConvolveOp unfold(ConvolveOp op) {
  if (!op.getNegacyclic())
    return op;
  ArrayBuilder b(op.getLoc(), op->getNextNode());
  int64_t n = op.getType().getLength();
  Value plain = b.convolve(op.getLhs(), op.getRhs());
  Value low = b.coefficients(plain, 0, n);
  op.replaceAllUsesWith(b.wrap(b.sub(low, b.coefficients(plain, n, n)), widthOf(op)));
  op.erase();
  return plain.getDefiningOp<ConvolveOp>();
}

void multiplyDirectly(ConvolveOp op, unsigned depth) {
  op = unfold(op);
  ArrayBuilder b(op.getLoc(), op);
  op.replaceAllUsesWith(b.wrap(karatsuba(b, op.getLhs(), op.getRhs(), depth), widthOf(op)));
  op.erase();
}

} // namespace
} // namespace ringsmith::wide

namespace ringsmith {

#define GEN_PASS_DEF_EXPANDPRODUCTS
#include "compiler/Conversion/WideToPoly/Passes.h.inc"

namespace {

struct ExpandProductsPass : impl::ExpandProductsBase<ExpandProductsPass> {
  LogicalResult runOnFunction(func::FuncOp main) override {
    using namespace wide;
    const Schedule &schedule = settings().schedule;
    auto products = llvm::to_vector(main.getOps<ConvolveOp>());
    if (products.empty())
      return success();
    getOperation()->setAttr(WideDialect::ProductsAttrHelper::getNameStr(),
                            Builder(main).getI64IntegerAttr(int64_t(products.size())));

    SmallVector<ConvolveOp> transformed;
    auto n = int64_t(poly::RingAttr::kMinDegree);
    for (ConvolveOp op : products) {
      if (suitsSchoolbook(op, schedule)) {
        multiplyDirectly(op, 0);
      } else if (schedule.product == Product::Karatsuba) {
        // One thread multiplies two coefficients. The schedule asked for that, so it gets four
        // times the usual limit: an estimate of how much unrolled code still compiles in reasonable
        // time.
        if (bitProducts(op) > 4 * kShortProduct)
          return scheduleError(main, {"product"})
                 << "cannot be \"karatsuba\" for "
                 << "coefficients of " << op.getType().getBits() << " bits";
        multiplyDirectly(op, schedule.karatsubaDepth.value_or(usualDepth(op)));
      } else {
        transformed.push_back(op);
        n = std::max<int64_t>(n, int64_t(llvm::PowerOf2Ceil(op.getType().getLength())));
        if (failed(checkTransformable(op)))
          return failure();
      }
    }
    // All transforms of a program have one length.
    for (ConvolveOp &op : transformed)
      if (op.getType().getLength() < n)
        op = unfold(op);
    if (!transformed.empty() && failed(multiplyByTransforms(transformed, n, settings())))
      return failure();
    simplify(main);
    return success();
  }
};

} // namespace
} // namespace ringsmith
