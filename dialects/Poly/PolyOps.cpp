// Verifiers and folds of the poly operations.
#include "dialects/Poly/Poly.h"
#include "dialects/Support/Aliases.h"
#include "dialects/Support/NumberTheory.h"

#include <bit>

using namespace mlir;
using namespace ringsmith;
using namespace ringsmith::poly;

static ParseResult parseSharedType(OpAsmParser &parser,
                                   ArrayRef<OpAsmParser::UnresolvedOperand> operands,
                                   SmallVectorImpl<Type> &types) {
  Type type;
  if (parser.parseType(type))
    return failure();
  types.assign(operands.size(), type);
  return success();
}

static void printSharedType(OpAsmPrinter &printer, Operation *, ValueRange, TypeRange types) {
  printer << types.front();
}

#include "dialects/Poly/PolyDialect.cpp.inc"
#include "dialects/Poly/PolyInterfaces.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/Poly/PolyOps.cpp.inc"

void PolyDialect::initialize() {
  registerTypes();
  addInterfaces<Aliases<RingAttr>>();
  addOperations<
#define GET_OP_LIST
#include "dialects/Poly/PolyOps.cpp.inc"
      >();
}

static LogicalResult verifyKeeps(Operation *op, bool kept, StringRef what) {
  return kept ? success() : op->emitOpError() << "must keep the " << what << " of its operand";
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

static LogicalResult verifyConstants(Operation *op, ArrayRef<int64_t> constants) {
  ArrayRef<uint64_t> moduli = typeOf(op->getResult(0)).getRing().getModuli();
  if (constants.size() != moduli.size())
    return op->emitOpError() << "has " << constants.size() << " constants for " << moduli.size()
                             << " limbs";
  for (auto [constant, q] : llvm::zip(asWords(constants), moduli))
    if (constant >= q)
      return op->emitOpError() << "constant " << constant << " is not reduced modulo " << q;
  return success();
}

LogicalResult ScaleOp::verify() { return verifyConstants(*this, getConstants()); }
LogicalResult OffsetOp::verify() { return verifyConstants(*this, getConstants()); }

OpFoldResult ScaleOp::fold(FoldAdaptor) {
  if (llvm::all_of(getConstants(), [](int64_t constant) { return constant == 1; }))
    return getInput();
  auto inner = getInput().getDefiningOp<ScaleOp>();
  if (!inner)
    return {};
  Words products;
  for (auto [a, b, q] :
       llvm::zip(getConstants(), inner.getConstants(), getType().getRing().getModuli()))
    products.push_back(mulMod(a, b, q));
  setConstants(asSigned(products));
  getInputMutable().assign(inner.getInput());
  return getResult();
}

static LogicalResult verifyTransform(Operation *op, Form from, Form to) {
  PolyType input = typeOf(op->getOperand(0));
  PolyType result = typeOf(op->getResult(0));
  auto name = [](Form form) { return form == Form::Eval ? "evaluation" : "coefficient"; };
  if (input.getForm() != from || result.getForm() != to)
    return op->emitOpError() << "takes " << name(from) << " form to " << name(to) << " form";
  return verifyKeeps(op, input.with(to) == result, "ring and axes");
}

LogicalResult NttOp::verify() { return verifyTransform(*this, Form::Coeff, Form::Eval); }
LogicalResult InttOp::verify() { return verifyTransform(*this, Form::Eval, Form::Coeff); }

OpFoldResult NttOp::fold(FoldAdaptor) {
  auto inverse = getInput().getDefiningOp<InttOp>();
  return inverse ? inverse.getInput() : OpFoldResult();
}

OpFoldResult InttOp::fold(FoldAdaptor) {
  auto forward = getInput().getDefiningOp<NttOp>();
  return forward ? forward.getInput() : OpFoldResult();
}

LogicalResult AutomorphismOp::verify() {
  uint64_t order = getType().getRing().getOrder();
  if (getElement() % 2 == 0 || getElement() >= order)
    return emitOpError() << "needs an odd element from 1 to " << order - 1 << ", not "
                         << getElementAttr().getInt();
  return success();
}

OpFoldResult AutomorphismOp::fold(FoldAdaptor) {
  if (getElement() == 1)
    return getInput();
  auto inner = getInput().getDefiningOp<AutomorphismOp>();
  if (!inner)
    return {};
  setElement(getElement() * inner.getElement() % getType().getRing().getOrder());
  getInputMutable().assign(inner.getInput());
  return getResult();
}

LogicalResult RepeatOp::verify() {
  PolyType input = getInput().getType();
  RingAttr from = input.getRing();
  RingAttr to = getType().getRing();
  if (input.getForm() != Form::Eval || from.getN() >= to.getN())
    return emitOpError() << "takes the evaluation form of a smaller degree";
  return verifyKeeps(*this,
                     input.with(to) == getType() && from.getModuli() == to.getModuli() &&
                         from.getCyclic() == to.getCyclic(),
                     "moduli, form and axes");
}

//===----------------------------------------------------------------------===//
// Axes and limbs
//===----------------------------------------------------------------------===//

/// Checks that `wide` is `narrow` with one more axis, at `axis`.
static LogicalResult verifyAxis(Operation *op, PolyType wide, PolyType narrow, uint64_t axis) {
  if (axis >= wide.getRank())
    return op->emitOpError() << "names axis " << int64_t(axis) << " of a type with "
                             << wide.getRank() << " leading axes";
  return verifyKeeps(op, wide.withoutAxis(axis) == narrow, "ring, form and other axes");
}

LogicalResult TakeOp::verify() {
  if (failed(verifyAxis(*this, getInput().getType(), getType(), getAxis())))
    return failure();
  uint64_t extent = getInput().getType().getShape()[getAxis()];
  if (getIndex() >= extent)
    return emitOpError() << "index " << getIndexAttr().getInt() << " is outside an axis of "
                         << extent;
  return success();
}

LogicalResult SliceOp::verify() {
  PolyType whole = getInput().getType();
  uint64_t axis = getAxis();
  PolyType rest = axis < getType().getRank() ? getType().withoutAxis(axis) : PolyType();
  if (failed(verifyAxis(*this, whole, rest, axis)))
    return failure();
  uint64_t extent = whole.getShape()[axis];
  if (getFirst() >= extent || getFirst() + getType().getShape()[axis] > extent)
    return emitOpError() << "reaches beyond an axis of " << extent;
  return success();
}

LogicalResult StackOp::verify() {
  if (getInputs().empty())
    return emitOpError() << "needs at least one operand";
  if (failed(verifyAxis(*this, getType(), typeOf(getInputs().front()), getAxis())))
    return failure();
  uint64_t extent = getType().getShape()[getAxis()];
  if (getInputs().size() != extent)
    return emitOpError() << "has " << getInputs().size() << " operands for an axis of " << extent;
  return success();
}

LogicalResult BroadcastOp::verify() {
  return verifyAxis(*this, getType(), getInput().getType(), getAxis());
}

LogicalResult SumOp::verify() {
  return verifyAxis(*this, getInput().getType(), getType(), getAxis());
}

/// Checks that `part` is the limbs of `whole` from `first` on.
static LogicalResult verifyLimbs(Operation *op, PolyType whole, PolyType part, uint64_t first) {
  if (first >= whole.getLimbCount() || first + part.getLimbCount() > whole.getLimbCount())
    return op->emitOpError() << "reaches beyond the " << whole.getLimbCount() << " limbs there are";
  return verifyKeeps(op, whole.with(whole.getRing().slice(first, part.getLimbCount())) == part,
                     "moduli, roots, form and axes");
}

LogicalResult TakeLimbsOp::verify() {
  return verifyLimbs(*this, getInput().getType(), getType(), getFirst());
}

LogicalResult JoinLimbsOp::verify() {
  uint64_t first = 0;
  for (Value input : getInputs()) {
    if (failed(verifyLimbs(*this, getType(), typeOf(input), first)))
      return failure();
    first += typeOf(input).getLimbCount();
  }
  if (first != getType().getLimbCount())
    return emitOpError() << "has " << first << " limbs for a result of "
                         << getType().getLimbCount();
  return success();
}

//===----------------------------------------------------------------------===//
// Base conversions
//===----------------------------------------------------------------------===//

static LogicalResult verifyConversion(Operation *op, ArrayRef<int64_t> newAxes = {}) {
  PolyType input = typeOf(op->getOperand(0));
  PolyType result = typeOf(op->getResult(0));
  if (input.getForm() != Form::Coeff || result.getForm() != Form::Coeff)
    return op->emitOpError() << "works on coefficient form";
  SmallVector<int64_t> shape(input.getShape());
  llvm::append_range(shape, newAxes);
  if (result.getShape() != ArrayRef(shape))
    return op->emitOpError() << "must have the leading axes [" << shape << "]";
  return verifyKeeps(op,
                     input.getRing().getN() == result.getRing().getN() &&
                         input.getRing().getCyclic() == result.getRing().getCyclic(),
                     "polynomial modulus");
}

static LogicalResult verifyAuxiliaryModulus(Operation *op, uint64_t modulus) {
  if (modulus < 2 || std::bit_width(modulus) > kMaxModulusBits)
    return op->emitOpError() << "needs a modulus from 2 to 2^" << kMaxModulusBits << " - 1";
  return verifyConversion(op);
}

LogicalResult FastConvertOp::verify() { return verifyConversion(*this); }
LogicalResult CentredConvertOp::verify() { return verifyConversion(*this); }

LogicalResult ExactConvertOp::verify() {
  ArrayRef<uint64_t> moduli = getInput().getType().getRing().getModuli();
  if (moduli.size() < 2)
    return emitOpError() << "needs at least two limbs; poly.centred_convert is exact for one";
  return verifyAuxiliaryModulus(*this, moduli.back());
}

LogicalResult ConvertToMultipleOp::verify() {
  if (failed(verifyAuxiliaryModulus(*this, getModulus())))
    return failure();
  for (uint64_t q : getInput().getType().getRing().getModuli())
    if (getModulus() % q == 0)
      return emitOpError() << "needs a modulus that is coprime to " << q;
  return success();
}

LogicalResult RemainderOp::verify() {
  if (failed(verifyAuxiliaryModulus(*this, getModulus())))
    return failure();
  if (getFactor() >= getModulus() || getTerm() >= getModulus())
    return emitOpError() << "needs a factor and a term that are reduced modulo " << getModulus();
  return success();
}

LogicalResult RaiseDigitsOp::verify() {
  if (getSize() < 1 || getSize() > RingAttr::kMaxJoinedLimbs)
    return emitOpError() << "needs digits of 1 to " << RingAttr::kMaxJoinedLimbs << " limbs";
  return verifyConversion(
      *this, int64_t(llvm::divideCeil(getInput().getType().getLimbCount(), getSize())));
}
