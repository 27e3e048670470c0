// wide-split-long-integers, which Passes.td describes.
#include "compiler/Support/Rewrite.h"
#include "compiler/Transforms/Wide/Arrays.h"
#include "compiler/Transforms/Wide/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace ringsmith::wide {
namespace {

bool needsSplitting(Operation *op) {
  if (!isa<WideDialect>(op->getDialect()) || isa<ConstantOp>(op))
    return false;
  if (auto product = dyn_cast<MulOp>(op);
      product &&
      intOf(product.getLhs()).getBits() * intOf(product.getRhs()).getBits() > kShortProduct)
    return true;
  return isLong(intOf(op->getResult(0))) ||
         llvm::any_of(op->getOperands(), [](Value x) { return isLong(intOf(x)); });
}

/// Copies each result that is an argument or a constant, since some operation must write it.
void copyUncomputedResults(Operation *terminator) {
  OpBuilder b(terminator);
  for (OpOperand &result : terminator->getOpOperands())
    if (Value value = result.get();
        isInt(value) && (poly::liesInMemory(value) || value.getDefiningOp<ConstantOp>()))
      result.set(WrapOp::create(b, value.getLoc(), value.getType(), value));
}

/// The widest digits whose convolutions can be recovered modulo p = 2^64 - 2^32 + 1. A coefficient
/// is a sum of one product of digits for each digit of the shorter factor. Unsigned, it may fill
/// the 63 bits below p. Signed, it leaves two of those for wide.lift and one for a product of
/// signs.
int64_t radixForGoldilocks(ArrayRef<Operation *> operations) {
  int64_t bits = 1;
  int64_t room = 63;
  for (Operation *op : llvm::make_filter_range(operations, llvm::IsaPred<MulOp>)) {
    int64_t shorter =
        std::min(intOf(op->getOperand(0)).getBits(), intOf(op->getOperand(1)).getBits());
    bits = std::max(bits, shorter);
    if (widthOf(op->getResult(0)).isSigned)
      room = 60;
  }
  int64_t radix = 31;
  while (2 * radix + llvm::Log2_64_Ceil(llvm::divideCeil(bits, radix)) > room)
    --radix;
  return radix;
}

class Splitter {
public:
  Splitter(Location location, int64_t radix) : b(location, location.getContext()), radix(radix) {}

  void split(Operation *op) {
    b.setInsertionPoint(op);
    b.setLoc(op->getLoc());
    Value result = op->getResult(0);
    Value input = op->getOperand(0);
    Value whole;
    if (auto shift = dyn_cast<ShrOp>(op); shift && !isLong(shift.getType())) {
      Value digit = cut(input, int64_t(shift.getAmount()), shift.getType().getBits());
      whole = b.withoutAxis(digit, shift.getType().getRank());
    } else if (isa<WrapOp>(op)) {
      whole = carry(coefficientsOf(input), intOf(result));
    } else {
      Value coefficients = compute(op);
      whole = carry(coefficients, intOf(result));
      // A sum or product with several uses has its carries propagated once, for all of them.
      if (result.hasOneUse() || areDigits(coefficients))
        uncarried[whole] = coefficients;
    }
    result.replaceAllUsesWith(whole);
    op->erase();
  }

private:
  bool areDigits(Value coefficients) const { return widthOf(coefficients).magnitude <= radix; }

  /// The digits of floor(x / 2^offset).
  Value cut(Value x, int64_t offset, int64_t digitBits) {
    Width width = offset < 0 ? widthOf(x).shiftedLeft(-offset) : widthOf(x).shiftedRight(offset);
    SmallVector<int64_t> shape(intOf(x).getShape());
    if (offset == 0 && width.magnitude <= digitBits)
      return b.withAxis(x, shape.size());
    shape.push_back(std::max<int64_t>(llvm::divideCeilSigned(width.magnitude, digitBits), 1));
    width.magnitude = std::min(width.magnitude, digitBits);
    return DigitsOp::create(b, b.typeFor(shape, width), x, offset, digitBits);
  }

  Value coefficientsOf(Value x) {
    Value known = uncarried.lookup(x);
    return known ? known : cut(x, 0, radix);
  }

  Value digitsOf(Value x) {
    Value known = uncarried.lookup(x);
    return known && areDigits(known) ? known : cut(x, 0, radix);
  }

  /// The operands' polynomials, all of one length.
  SmallVector<Value> alignedOperands(Operation *op) {
    auto parts =
        llvm::map_to_vector<6>(op->getOperands(), [&](Value x) { return coefficientsOf(x); });
    int64_t length = 0;
    for (Value part : parts)
      length = std::max(length, intOf(part).getLength());
    for (Value &part : parts)
      part = b.coefficients(part, 0, length);
    return parts;
  }

  Value compute(Operation *op) {
    Value input = op->getOperand(0);
    return llvm::TypeSwitch<Operation *, Value>(op)
        .Case<AddOp, SubOp>([&](auto) {
          SmallVector<Value> terms = alignedOperands(op);
          return isa<AddOp>(op) ? b.add(terms[0], terms[1]) : b.sub(terms[0], terms[1]);
        })
        .Case([&](MulOp product) {
          Value left = digitsOf(input);
          return b.convolve(left, digitsOf(product.getRhs()));
        })
        .Case([&](ShlOp shift) { return cut(input, -int64_t(shift.getAmount()), radix); })
        .Case([&](ShrOp shift) { return cut(input, int64_t(shift.getAmount()), radix); })
        .Case([&](ViewOp view) { return b.viewLike(view, coefficientsOf(input)); })
        .Case([&](ConcatOp all) { return b.concat(alignedOperands(op), all.getAxis()); })
        .Case([&](SumOp total) { return b.sum(coefficientsOf(input), total.getAxis()); });
  }

  /// Adds M (2^radix - 1) to each of n coefficients and M more to the first. That makes them all
  /// positive, and adds M 2^(n radix) to the integer, which is beyond its words.
  Value withoutSigns(Value coefficients, int64_t n) {
    int64_t magnitude = std::max(widthOf(coefficients).magnitude, radix);
    APInt m = APInt::getOneBitSet(magnitude + 2, magnitude - radix + 1);
    Value padded = b.coefficients(coefficients, 0, n);
    SmallVector<int64_t> shape(intOf(padded).getShape());
    Value raised = b.add(padded, b.constant(m.shl(radix) - m, shape));
    shape.back() = 1;
    return b.wrap(b.add(raised, b.coefficients(b.constant(m, shape), 0, n)),
                  {magnitude + 2, false});
  }

  Value carry(Value coefficients, IntType type) {
    int64_t n = llvm::divideCeilSigned(64 * type.getWordCount(), radix);
    if (widthOf(coefficients).isSigned)
      coefficients = withoutSigns(coefficients, n);
    Value lookahead;
    int64_t spans = llvm::divideCeilSigned(type.getWordCount(), CarryOp::kSpanWords);
    if (spans > 1 && !areDigits(coefficients)) {
      SmallVector<int64_t> shape(type.getShape());
      shape.push_back(spans - 1);
      lookahead = LookaheadOp::create(b, b.typeFor(shape, {2, false}), coefficients, radix);
    }
    return CarryOp::create(b, type, coefficients, lookahead, radix);
  }

  ArrayBuilder b;
  int64_t radix;
  /// For the result of each wide.carry, the polynomial whose value it is.
  DenseMap<Value, Value> uncarried;
};

} // namespace
} // namespace ringsmith::wide

namespace ringsmith {

#define GEN_PASS_DEF_SPLITLONGINTEGERS
#include "compiler/Transforms/Wide/Passes.h.inc"

namespace {

struct SplitLongIntegersPass : impl::SplitLongIntegersBase<SplitLongIntegersPass> {
  LogicalResult runOnFunction(func::FuncOp main) override {
    using namespace wide;
    if (!isa<IntType>(main.getResultTypes().front()))
      return success();
    if (llvm::any_of(main.front(), [](Operation &op) { return op.hasTrait<Lowered>(); }))
      return mustPrecede("wide-expand-products");
    simplify(main);
    copyUncomputedResults(main.front().getTerminator());
    auto operations =
        llvm::filter_to_vector(llvm::make_pointer_range(main.front()), needsSplitting);
    if (operations.empty())
      return success();
    for (Operation *op : operations)
      if (isa<ConvolveOp, FilterOp, AutomorphismOp>(op))
        return emitError(op->getLoc())
               << "coefficients of " << intOf(op->getResult(0)).getBits()
               << " bits are too wide: a polynomial's have at most " << kShortBits << ", or "
               << kShortBitsOfFew << " if there are fewer than " << kFew;

    bool goldilocks = settings().schedule.product == Product::Goldilocks;
    Splitter splitter(getOperation().getLoc(), goldilocks ? radixForGoldilocks(operations) : 64);
    for (Operation *op : operations)
      splitter.split(op);
    simplify(main);
    return success();
  }
};

} // namespace
} // namespace ringsmith
