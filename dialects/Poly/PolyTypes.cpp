// Rings and polynomial types: their syntax and what makes them valid.
#include "dialects/Poly/Poly.h"
#include "dialects/Support/NumberTheory.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bit>

using namespace mlir;
using namespace ringsmith;
using namespace ringsmith::poly;

#include "dialects/Poly/PolyTypeInterfaces.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/Poly/PolyAttrs.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/Poly/PolyTypes.cpp.inc"

void PolyDialect::registerTypes() {
  addAttributes<RingAttr>();
  addTypes<PolyType>();
}

LogicalResult RingAttr::verify(function_ref<InFlightDiagnostic()> emitError, uint64_t n,
                               ArrayRef<uint64_t> moduli, ArrayRef<uint64_t> roots, bool cyclic) {
  if (!llvm::isPowerOf2_64(n) || n < kMinDegree || n > kMaxDegree)
    return emitError() << "n must be a power of two from " << kMinDegree << " to " << kMaxDegree
                       << ", not " << n;
  if (moduli.empty() || moduli.size() > kMaxJoinedLimbs)
    return emitError() << "a ring has from 1 to " << kMaxJoinedLimbs << " moduli, not "
                       << moduli.size();
  if (!roots.empty() && roots.size() != moduli.size())
    return emitError() << "there are " << roots.size() << " roots for " << moduli.size()
                       << " moduli";

  uint64_t order = cyclic ? n : 2 * n;
  DenseSet<uint64_t> seen;
  for (auto [limb, q] : llvm::enumerate(moduli)) {
    if (std::bit_width(q) > kMaxModulusBits && q != kGoldilocks)
      return emitError() << "modulus " << q << " has more than " << kMaxModulusBits << " bits";
    if (!isPrime(q))
      return emitError() << "modulus " << q << " is not prime";
    if (q % order != 1)
      return emitError() << "modulus " << q << " is not 1 modulo " << (cyclic ? "N" : "2N") << " = "
                         << order;
    if (!seen.insert(q).second)
      return emitError() << "modulus " << q << " is repeated";
    if (!roots.empty() && !isPrimitiveRoot(roots[limb], order, q))
      return emitError() << "root " << roots[limb] << " is not a primitive root of unity of order "
                         << order << " modulo " << q;
  }
  return success();
}

RingAttr RingAttr::slice(unsigned first, unsigned count) const {
  ArrayRef<uint64_t> roots = getRoots().empty() ? getRoots() : getRoots().slice(first, count);
  return get(getContext(), getN(), getModuli().slice(first, count), roots, getCyclic());
}

Attribute RingAttr::parse(AsmParser &parser, Type) {
  SMLoc location = parser.getCurrentLocation();
  uint64_t n = 0;
  Words moduli;
  Words roots;
  if (parser.parseLess() || parser.parseKeyword("n") || parser.parseEqual() ||
      parser.parseInteger(n) || parser.parseComma() || parser.parseKeyword("moduli") ||
      parser.parseEqual() || parseWords(parser, moduli))
    return {};
  bool more = succeeded(parser.parseOptionalComma());
  if (more && succeeded(parser.parseOptionalKeyword("roots"))) {
    if (parser.parseEqual() || parseWords(parser, roots))
      return {};
    more = succeeded(parser.parseOptionalComma());
  }
  if ((more && parser.parseKeyword("cyclic")) || parser.parseGreater())
    return {};
  return parser.getChecked<RingAttr>(location, parser.getContext(), n, moduli, roots, more);
}

void RingAttr::print(AsmPrinter &printer) const {
  printer << "<n = " << getN() << ", moduli = ";
  printWords(printer, getModuli());
  if (!getRoots().empty()) {
    printer << ", roots = ";
    printWords(printer, getRoots());
  }
  printer << (getCyclic() ? ", cyclic>" : ">");
}

LogicalResult PolyType::verify(function_ref<InFlightDiagnostic()> emitError,
                               ArrayRef<int64_t> shape, RingAttr ring, Form) {
  if (shape.size() > kMaxRank)
    return emitError() << "there are at most " << kMaxRank << " leading axes, not " << shape.size();
  uint64_t residues = ring.getN() * ring.getLimbCount();
  for (int64_t extent : shape) {
    if (extent < 1)
      return emitError() << "an axis must not be empty";
    residues = llvm::SaturatingMultiply<uint64_t>(residues, extent);
  }
  if (residues > kMaxResidues)
    return emitError() << "an array holds at most " << kMaxResidues << " residues";
  return success();
}

PolyType PolyType::withoutAxis(unsigned axis) const {
  SmallVector<int64_t> shape(getShape());
  shape.erase(shape.begin() + axis);
  return with(shape);
}

PolyType PolyType::withAxis(unsigned axis, int64_t extent) const {
  SmallVector<int64_t> shape(getShape());
  shape.insert(shape.begin() + axis, extent);
  return with(shape);
}

Type PolyDialect::parseType(DialectAsmParser &parser) const {
  SMLoc location = parser.getCurrentLocation();
  StringRef form;
  if (parser.parseKeyword(&form))
    return {};
  if (form != "coeff" && form != "eval") {
    parser.emitError(location, "expected the form 'coeff' or 'eval'");
    return {};
  }
  SmallVector<int64_t> shape;
  RingAttr ring;
  if (parser.parseLess() || parser.parseDimensionList(shape, /*allowDynamic=*/false) ||
      parser.parseAttribute(ring) || parser.parseGreater())
    return {};
  return parser.getChecked<PolyType>(location, getContext(), shape, ring,
                                     form == "eval" ? Form::Eval : Form::Coeff);
}

void PolyDialect::printType(Type type, DialectAsmPrinter &printer) const {
  auto poly = cast<PolyType>(type);
  printer << (poly.getForm() == Form::Eval ? "eval<" : "coeff<");
  for (int64_t extent : poly.getShape())
    printer << extent << 'x';
  printer << poly.getRing() << '>';
}

SmallVector<int64_t> PolyType::getWordShape() const {
  SmallVector<int64_t> shape(getShape());
  shape.append({getLimbCount(), int64_t(getRing().getN())});
  return shape;
}
