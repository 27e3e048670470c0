// The syntax of the wide dialect's type, and the verifiers.
#include "dialects/Wide/Wide.h"
#include "dialects/Support/NumberTheory.h"
#include "runtime/include/ringsmith_format.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ringsmith;
using namespace ringsmith::wide;

#include "dialects/Wide/WideDialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/Wide/WideTypes.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/Wide/WideOps.cpp.inc"

namespace {

struct IntegerPrograms : poly::SourceDialect {
  using SourceDialect::SourceDialect;

  LogicalResult verifyProgram(Location location, FunctionType function, Block &body,
                              unsigned storageBytes) const override {
    if (storageBytes == 4)
      return emitError(location) << "u32 storage is for residues; integers are in 64-bit words";
    for (Type type : llvm::concat<const Type>(function.getInputs(), function.getResults())) {
      auto integers = dyn_cast<IntType>(type);
      if (!integers)
        return emitError(location) << "a program on integers has no operand of type " << type;
      if (integers.getRank() >= RS_FORMAT_MAX_RANK)
        return emitError(location)
               << "an operand of integers has at most " << RS_FORMAT_MAX_RANK - 1 << " axes";
    }
    for (Operation &op : body.without_terminator())
      if (op.getDialect() != getDialect() || op.hasTrait<Lowered>())
        return emitError(op.getLoc()) << "a program on integers cannot have " << op.getName();
    return success();
  }
};

} // namespace

void WideDialect::initialize() {
  addInterfaces<IntegerPrograms>();
  addTypes<IntType>();
  addOperations<
#define GET_OP_LIST
#include "dialects/Wide/WideOps.cpp.inc"
      >();
}

//===----------------------------------------------------------------------===//
// The type
//===----------------------------------------------------------------------===//

LogicalResult IntType::verify(function_ref<InFlightDiagnostic()> emitError, ArrayRef<int64_t> shape,
                              Width width, ArrayRef<uint64_t> below) {
  if (width.bits() < 1 || width.bits() > kMaxBits)
    return emitError() << "an integer has from 1 to " << kMaxBits << " bits, not " << width.bits();
  uint64_t words = llvm::divideCeil(width.bits(), 64);
  for (int64_t extent : shape) {
    if (extent < 1)
      return emitError() << "an axis must not be empty";
    words = llvm::SaturatingMultiply<uint64_t>(words, extent);
  }
  if (words > kMaxWords)
    return emitError() << "an array of integers holds at most " << kMaxWords << " words";
  if (!below.empty() &&
      (width.isSigned || (APInt(64 * below.size(), below) - 1).getActiveBits() != width.bits()))
    return emitError() << "a limit needs the narrowest unsigned type that holds all below it";
  return success();
}

Type IntType::parse(AsmParser &parser) {
  SMLoc location = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  StringRef name;
  if (parser.parseLess() || parser.parseDimensionList(shape, /*allowDynamic=*/false) ||
      parser.parseKeyword(&name))
    return {};
  bool isSigned = name.consume_front("s");
  uint32_t bits = 0;
  if ((!isSigned && !name.consume_front("u")) || name.getAsInteger(10, bits)) {
    parser.emitError(location, "expected a width such as 'u100' or 's9'");
    return {};
  }
  APInt limit;
  Words below;
  if (succeeded(parser.parseOptionalKeyword("below"))) {
    if (parser.parseInteger(limit))
      return {};
    below.assign(limit.getRawData(), limit.getRawData() + limit.getActiveWords());
  }
  if (parser.parseGreater())
    return {};
  return parser.getChecked<IntType>(location, parser.getContext(), ArrayRef(shape),
                                    Width{int64_t(bits) - (isSigned ? 1 : 0), isSigned},
                                    ArrayRef(below));
}

SmallVector<int64_t> IntType::getWordShape() const {
  SmallVector<int64_t> shape(getShape());
  shape.push_back(getWordCount());
  return shape;
}

void IntType::print(AsmPrinter &printer) const {
  printer << '<';
  for (int64_t extent : getShape())
    printer << extent << 'x';
  printer << (getWidth().isSigned ? 's' : 'u') << getBits();
  if (getBelow().size() == 1) {
    printer << " below " << getBelow().front();
  } else if (!getBelow().empty()) {
    printer << " below 0x" << llvm::utohexstr(getBelow().back());
    for (uint64_t word : llvm::reverse(getBelow().drop_back()))
      printer << llvm::utohexstr(word, /*LowerCase=*/false, /*Width=*/16);
  }
  printer << '>';
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

static LogicalResult verifyResult(Operation *op, ArrayRef<int64_t> shape, Width width) {
  IntType result = intOf(op->getResult(0));
  if (result.getShape() != shape || result.getWidth() != width)
    return op->emitOpError() << "gives " << IntType::get(op->getContext(), shape, width);
  return success();
}

static LogicalResult verifyPointwise(Operation *op, Width width) {
  ArrayRef<int64_t> shape = intOf(op->getOperand(0)).getShape();
  if (intOf(op->getOperands().back()).getShape() != shape)
    return op->emitOpError() << "needs operands of one shape";
  return verifyResult(op, shape, width);
}

LogicalResult ConstantOp::verify() {
  IntType type = getType();
  int64_t count = type.getWordCount();
  if (int64_t(getWords().size()) != type.getSize() * count)
    return emitOpError() << "needs " << type.getSize() * count << " words, not "
                         << getWords().size();
  unsigned topBits = (type.getBits() - 1) % 64 + 1;
  for (int64_t index = 1; index <= type.getSize(); ++index) {
    int64_t top = getWords()[index * count - 1];
    if (type.getWidth().isSigned ? !llvm::isIntN(topBits, top) : !llvm::isUIntN(topBits, top))
      return emitOpError() << "has an integer beyond its type";
  }
  return verifyResult(*this, type.getShape(), type.getWidth());
}

LogicalResult AddOp::verify() {
  return verifyPointwise(*this, widthOf(getLhs()).plus(widthOf(getRhs())));
}

LogicalResult SubOp::verify() {
  return verifyPointwise(*this, widthOf(getLhs()).minus(widthOf(getRhs())));
}

LogicalResult MulOp::verify() {
  return verifyPointwise(*this, widthOf(getLhs()).times(widthOf(getRhs())));
}

LogicalResult ShlOp::verify() {
  return verifyPointwise(*this, widthOf(getInput()).shiftedLeft(int64_t(getAmount())));
}

LogicalResult ShrOp::verify() {
  return verifyPointwise(*this, widthOf(getInput()).shiftedRight(int64_t(getAmount())));
}

LogicalResult WrapOp::verify() { return verifyPointwise(*this, getType().getWidth()); }

//===----------------------------------------------------------------------===//
// Axes
//===----------------------------------------------------------------------===//

/// The least and the greatest index that a view takes on an axis of its operand.
static std::pair<double, double> rangeOf(ViewOp view, unsigned axis) {
  auto least = double(view.getOffsets()[axis]);
  double greatest = least;
  for (auto [step, extent] : llvm::zip(view.getRow(axis), view.getType().getShape()))
    (step < 0 ? least : greatest) += double(step) * double(extent - 1);
  return {least, greatest};
}

bool ViewOp::leaves(unsigned axis) {
  auto [least, greatest] = rangeOf(*this, axis);
  return least < 0 || greatest >= double(getInput().getType().getShape()[axis]);
}

LogicalResult ViewOp::verify() {
  size_t rows = getInput().getType().getRank();
  if (getOffsets().size() != rows || getMatrix().size() != rows * getType().getRank())
    return emitOpError() << "needs a row and an offset for each axis of its operand";
  for (unsigned axis = 0; axis < rows; ++axis)
    if (auto [least, greatest] = rangeOf(*this, axis); least < INT32_MIN || greatest > INT32_MAX)
      return emitOpError() << "has an index beyond 32 bits";
  return verifyResult(*this, getType().getShape(), widthOf(getInput()));
}

static LogicalResult verifyAxis(Operation *op, uint64_t axis) {
  unsigned rank = intOf(op->getOperand(0)).getRank();
  if (axis >= rank)
    return op->emitOpError() << "names axis " << int64_t(axis) << " of " << rank;
  return success();
}

LogicalResult ConcatOp::verify() {
  if (getInputs().empty())
    return emitOpError() << "needs at least one operand";
  if (failed(verifyAxis(*this, getAxis())))
    return failure();
  SmallVector<int64_t> shape(intOf(getInputs().front()).getShape());
  Width width = widthOf(getInputs().front());
  for (Value part : getInputs().drop_front()) {
    ArrayRef<int64_t> own = intOf(part).getShape();
    if (own.size() != shape.size() || llvm::any_of(llvm::seq(own.size()), [&](size_t axis) {
          return axis != getAxis() && own[axis] != shape[axis];
        }))
      return emitOpError() << "needs operands that agree in their other axes";
    shape[getAxis()] += own[getAxis()];
    width = width.either(widthOf(part));
  }
  return verifyResult(*this, shape, width);
}

LogicalResult SumOp::verify() {
  if (failed(verifyAxis(*this, getAxis())))
    return failure();
  SmallVector<int64_t> shape(getInput().getType().getShape());
  Width width = widthOf(getInput()).summed(shape[getAxis()]);
  shape.erase(shape.begin() + getAxis());
  return verifyResult(*this, shape, width);
}

//===----------------------------------------------------------------------===//
// Polynomials
//===----------------------------------------------------------------------===//

/// Checks that the operands are polynomials over the same leading axes as the result.
static LogicalResult verifyPolynomials(Operation *op, int64_t length, Width width) {
  SmallVector<int64_t> shape(intOf(op->getOperand(0)).getShape());
  for (Value operand : op->getOperands())
    if (intOf(operand).getRank() == 0 ||
        intOf(operand).getShape().drop_back() != ArrayRef(shape).drop_back())
      return op->emitOpError() << "needs polynomials with the same leading axes";
  shape.back() = length;
  return verifyResult(op, shape, width);
}

static LogicalResult verifyNegacyclic(Operation *op) {
  int64_t n = intOf(op->getOperand(0)).getLength();
  if (!llvm::isPowerOf2_64(n) || n < int64_t(poly::RingAttr::kMinDegree) ||
      intOf(op->getOperands().back()).getLength() != n)
    return op->emitOpError() << "needs N coefficients, for a power of two N from "
                             << poly::RingAttr::kMinDegree << " on";
  return success();
}

LogicalResult ConvolveOp::verify() {
  if (getNegacyclic() && failed(verifyNegacyclic(*this)))
    return failure();
  int64_t m = getLhs().getType().getLength();
  int64_t n = getRhs().getType().getLength();
  return verifyPolynomials(
      *this, getNegacyclic() ? n : m + n - 1,
      widthOf(getLhs()).convolved(widthOf(getRhs()), std::min(m, n), getNegacyclic()));
}

LogicalResult FilterOp::verify() {
  ArrayRef<int64_t> taps = getTaps();
  if (taps.empty() || taps.size() > kMaxTaps || taps.size() != getWeights().size())
    return emitOpError() << "needs from 1 to " << kMaxTaps << " taps, and a weight for each";
  if (!llvm::is_sorted(taps) || taps.front() < -IntType::kMaxWords ||
      taps.back() > IntType::kMaxWords)
    return emitOpError() << "needs ascending taps within " << IntType::kMaxWords << " of 0";
  if (llvm::any_of(getWeights(), [](int64_t w) { return w < -kMaxWeight || w > kMaxWeight; }))
    return emitOpError() << "needs weights within " << kMaxWeight << " of 0";
  return verifyPolynomials(*this, getType().getLength(),
                           widthOf(getInput()).filtered(getWeights()));
}

LogicalResult AutomorphismOp::verify() {
  if (failed(verifyNegacyclic(*this)))
    return failure();
  uint64_t order = 2 * getInput().getType().getLength();
  if (getElement() % 2 == 0 || getElement() >= order)
    return emitOpError() << "needs an odd element from 1 to " << order - 1 << ", not "
                         << getElementAttr().getInt();
  return verifyPointwise(*this, widthOf(getInput()).negated());
}

/// The source limbs are digits, so the matrix's entry for limb i is 2^(i radix).
poly::ConversionMatrix FromRadixOp::getMatrix() {
  poly::ConversionMatrix matrix;
  matrix.sourcesPerSum = getInput().getType().getLimbCount();
  for (uint64_t p : getType().getRing().getModuli()) {
    for (unsigned i = 0; i < matrix.sourcesPerSum; ++i)
      matrix.entries.push_back(powMod(2, i * getRadix(), p));
    matrix.biases.push_back(0);
  }
  return matrix;
}
