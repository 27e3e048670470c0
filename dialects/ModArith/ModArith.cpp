#include "dialects/ModArith/ModArith.h"
#include "dialects/Support/Aliases.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/Format.h"

using namespace mlir;
using namespace ringsmith;
using namespace ringsmith::modarith;

#include "dialects/ModArith/ModArithDialect.cpp.inc"
#include "dialects/ModArith/ModArithInterfaces.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/ModArith/ModArithAttrs.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/ModArith/ModArithTypes.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/ModArith/ModArithOps.cpp.inc"

void ModArithDialect::initialize() {
  addAttributes<ArithmeticAttr>();
  addTypes<ModulusType, WordType>();
  addInterfaces<Aliases<ArithmeticAttr>>();
  addOperations<
#define GET_OP_LIST
#include "dialects/ModArith/ModArithOps.cpp.inc"
      >();
}

//===----------------------------------------------------------------------===//
// Attributes and types
//===----------------------------------------------------------------------===//

LogicalResult ArithmeticAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                     Arithmetic rules) {
  if (rules.isValid() && rules.isFloat() == (rules.width == 53))
    return success();
  return emitError() << "this word with " << StringRef(nameOf(rules.constants)) << " and "
                     << StringRef(nameOf(rules.products)) << " cannot hold the modulus "
                     << rules.maxModulus;
}

static ParseResult parseReduction(AsmParser &parser, Reduction &reduction) {
  std::string name;
  if (parser.parseComma() || parser.parseString(&name))
    return failure();
  std::optional<Reduction> named = reductionNamed(name);
  if (!named)
    return parser.emitError(parser.getNameLoc(), "unknown reduction ") << name;
  reduction = *named;
  return success();
}

Attribute ArithmeticAttr::parse(AsmParser &parser, Type) {
  Arithmetic rules;
  if (parser.parseLess())
    return {};
  FailureOr<unsigned> width = AsmParser::KeywordSwitch<FailureOr<unsigned>>(parser)
                                  .Case("u32", 32)
                                  .Case("u52", kIfmaWidth)
                                  .Case("f64", 53)
                                  .Case("u64", 64);
  if (failed(width) || parser.parseKeyword("max") || parser.parseInteger(rules.maxModulus))
    return {};
  rules.width = *width;
  rules.near = succeeded(parser.parseOptionalKeyword("near"));
  if (succeeded(parser.parseOptionalKeyword("gap")) && parser.parseFloat(rules.gap))
    return {};
  if (parseReduction(parser, rules.constants) || parseReduction(parser, rules.products) ||
      parser.parseGreater())
    return {};
  return parser.getChecked<ArithmeticAttr>(parser.getContext(), rules);
}

static void printBound(raw_ostream &stream, Bound bound) {
  std::string digits;
  llvm::raw_string_ostream(digits) << llvm::format("%.8f", bound);
  StringRef trimmed = StringRef(digits).rtrim('0');
  stream << trimmed << (trimmed.ends_with(".") ? "0" : "");
}

void ArithmeticAttr::print(AsmPrinter &printer) const {
  Arithmetic rules = getRules();
  printer.getStream() << '<' << rules.wordName() << " max " << rules.maxModulus
                      << (rules.near ? " near" : "");
  if (rules.gap != 0)
    printBound(printer.getStream() << " gap ", rules.gap);
  printer.getStream() << ", \"" << nameOf(rules.constants) << "\", \"" << nameOf(rules.products)
                      << "\">";
}

Type WordType::parse(AsmParser &parser) {
  double bound = 0;
  if (succeeded(parser.parseOptionalLess()) && (parser.parseFloat(bound) || parser.parseGreater()))
    return {};
  if (bound < 0) {
    parser.emitError(parser.getNameLoc(), "a bound is positive");
    return {};
  }
  return get(parser.getContext(), roundUp(bound));
}

void WordType::print(AsmPrinter &printer) const {
  if (!hasBound())
    return;
  printBound(printer.getStream() << '<', getBound());
  printer << '>';
}

//===----------------------------------------------------------------------===//
// Bounds
//===----------------------------------------------------------------------===//

MaybeBound ImportOp::inferBound(ArrayRef<Bound>) {
  Bound bound = roundUp(getBound().convertToDouble());
  return bound > 0 && bound <= rulesOf(*this).limit() ? MaybeBound(bound) : std::nullopt;
}

MaybeBound AddOp::inferBound(ArrayRef<Bound> x) { return rulesOf(*this).add(x[0], x[1]); }
MaybeBound SubOp::inferBound(ArrayRef<Bound> x) { return rulesOf(*this).subtract(x[0], x[1]); }
MaybeBound NegOp::inferBound(ArrayRef<Bound> x) { return rulesOf(*this).negate(x[0]); }
MaybeBound SelectOp::inferBound(ArrayRef<Bound> x) { return std::max(x[0], x[1]); }

MaybeBound MulConstantOp::inferBound(ArrayRef<Bound> x) {
  return rulesOf(*this).multiplyByConstant(x[0]);
}

MaybeBound DecodeOp::inferBound(ArrayRef<Bound>) {
  Arithmetic rules = rulesOf(*this);
  return !rules.canEncode() ? std::nullopt : MaybeBound(rules.isFloat() ? 0.5 : 1);
}

MaybeBound ShiftOp::inferBound(ArrayRef<Bound>) {
  return rulesOf(*this).isGoldilocks() ? MaybeBound(1) : std::nullopt;
}

MaybeBound DotOp::inferBound(ArrayRef<Bound> x) {
  size_t terms = x.size() / 2;
  double sum = 0;
  for (size_t i = 0; i < terms; ++i)
    sum += x[i] * x[terms + i];
  return rulesOf(*this).dot(sum, terms, getDivided());
}

MaybeBound AccumulateOp::inferBound(ArrayRef<Bound> x) {
  return rulesOf(*this).accumulate(x[0], x[1] * x[2]);
}

MaybeBound MontgomeryOp::inferBound(ArrayRef<Bound> x) {
  return rulesOf(*this).finishAccumulation(x[0]);
}

MaybeBound CombineOp::inferBound(ArrayRef<Bound>) {
  return rulesOf(*this).combine(getIntegers().size(), getBits());
}

MaybeBound ReduceOp::inferBound(ArrayRef<Bound>) { return rulesOf(*this).reduceSum(getBits()); }

MaybeBound CorrectOp::inferBound(ArrayRef<Bound> x) {
  return rulesOf(*this).correct(x[0], getMultiple());
}

LogicalResult modarith::verifyBounds(Operation *op) {
  if (op->getNumOperands() < 2)
    return op->emitOpError() << "needs at least one term";
  for (Value word : op->getOperands())
    if (Operation *source = word.getDefiningOp();
        source && isa<WordType>(word.getType()) && isa<ModArithDialect>(source->getDialect()) &&
        source->getOperand(0).getType() != op->getOperand(0).getType())
      return op->emitOpError() << "has an operand in another arithmetic";
  auto result = cast<WordType>(op->getResult(0).getType());
  if (!result.hasBound())
    return success();
  SmallVector<Bound> bounds;
  for (Type type : op->getOperandTypes()) {
    auto word = dyn_cast<WordType>(type);
    if (word && !word.hasBound())
      return op->emitOpError() << "claims a bound, but has an operand without one";
    if (word)
      bounds.push_back(word.getBound());
  }
  MaybeBound inferred = cast<BoundedOp>(op).inferBound(bounds);
  bounds.push_back(result.getBound());
  if (!inferred || *llvm::max_element(bounds) > rulesOf(op).limit())
    return op->emitOpError() << "could overflow its word";
  if (*inferred > result.getBound())
    return op->emitOpError() << "can reach " << WordType::get(op->getContext(), *inferred)
                             << ", beyond the bound of its result";
  return success();
}

static LogicalResult verifyReduced(Operation *op, TypedValue<WordType> word) {
  if (word.getType().hasBound() && !rulesOf(op).isExportable(boundOf(word)))
    return op->emitOpError() << "needs a fully reduced word";
  return success();
}

LogicalResult ExportOp::verify() { return verifyReduced(*this, getInput()); }

LogicalResult EncodeOp::verify() {
  if (!rulesOf(*this).canEncode())
    return emitOpError() << "needs floating point, or constants of two words";
  return verifyReduced(*this, getInput());
}

LogicalResult MulConstantOp::verify() {
  unsigned words = rulesOf(*this).constantWords();
  if (getConstant().size() != words)
    return emitOpError() << "needs a constant of " << words << " words";
  return success();
}

LogicalResult ConstantOfOp::verify() {
  if (!rulesOf(*this).hasQuotients())
    return emitOpError() << "needs an arithmetic whose constants have quotients";
  return success();
}

/// Checks that the bound of the channel's words and that of `word` are in the order `holds`.
static LogicalResult verifyChannel(Operation *op, FlatSymbolRefAttr name, WordType word,
                                   SymbolTableCollection &symbols,
                                   function_ref<bool(Bound channel)> holds) {
  auto channel = symbols.lookupNearestSymbolFrom<ChannelOp>(op, name);
  if (!channel)
    return op->emitOpError() << "names no channel";
  std::optional<APFloat> bound = channel.getBound();
  if (word.hasBound() != bound.has_value() || (bound && !holds(bound->convertToDouble())))
    return op->emitOpError() << "does not keep to the bound of " << name;
  return success();
}

LogicalResult PackOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyChannel(*this, getChannelAttr(), getInput().getType(), symbols,
                       [&](Bound channel) { return boundOf(getInput()) <= channel; });
}

LogicalResult UnpackOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyChannel(*this, getChannelAttr(), getType(), symbols, [&](Bound channel) {
    return channel <= boundOf(getResult()) && boundOf(getResult()) <= rulesOf(*this).limit();
  });
}
