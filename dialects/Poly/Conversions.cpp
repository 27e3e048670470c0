#include "dialects/Poly/Conversions.h"
#include "dialects/Poly/Poly.h"
#include "dialects/Support/NumberTheory.h"

using namespace mlir;

namespace ringsmith::poly {
namespace {

uint64_t productMod(ArrayRef<uint64_t> moduli, uint64_t m) {
  uint64_t product = 1;
  for (uint64_t q : moduli)
    product = mulMod(product, q, m);
  return product;
}

/// For each modulus, the product modulo m of the other moduli in its digit.
Words cofactors(ArrayRef<uint64_t> moduli, unsigned digitSize, uint64_t m) {
  Words result(moduli.size());
  for (size_t first = 0; first < moduli.size(); first += digitSize) {
    size_t end = std::min(first + digitSize, moduli.size());
    uint64_t before = 1;
    for (size_t i = first; i < end; before = mulMod(before, moduli[i++], m))
      result[i] = before;
    uint64_t after = 1;
    for (size_t i = end; i-- > first; after = mulMod(after, moduli[i], m))
      result[i] = mulMod(result[i], after, m);
  }
  return result;
}

/// Every conversion computes the integer keep S(x) + scale (c - centre), with the correction c = [a
/// S(x) + b x_extra + term]_m. S is the CRT sum over `base`, as in Poly.td, and x_extra is the
/// source limb after those of `base`, if there is one.
struct Formula {
  ArrayRef<uint64_t> base;
  unsigned digitSize = 0;
  bool keep = true;
  bool centresSum = false, centresTerms = false;
  uint64_t m = 0, a = 0, b = 0, term = 0, centre = 0;
  /// `scale` is this number times the product of the base or, if this number is 0, it is 1.
  int baseMultiple = 0;
};

Formula formulaOf(Operation *op, ArrayRef<uint64_t> sources) {
  Formula f{.base = sources, .digitSize = unsigned(sources.size())};
  f.centresSum = isa<CentredConvertOp>(op);
  if (auto fast = dyn_cast<FastConvertOp>(op))
    f.centresTerms = fast.getBalanced();
  if (auto raise = dyn_cast<RaiseDigitsOp>(op)) {
    f.digitSize = std::min<size_t>(raise.getSize(), sources.size());
    f.centresTerms = raise.getBalanced();
  }
  if (isa<ExactConvertOp>(op)) {
    f.base = sources.drop_back();
    f.m = sources.back();
    f.a = inverseMod(productMod(f.base, f.m), f.m);
    f.b = negMod(f.a, f.m);
    f.term = f.centre = f.m / 2;
    f.baseMultiple = -1;
  }
  if (auto multiple = dyn_cast<ConvertToMultipleOp>(op)) {
    f.m = multiple.getModulus();
    f.a = negMod(inverseMod(productMod(f.base, f.m), f.m), f.m);
    f.term = f.centre = multiple.getCentred() ? f.m / 2 : 0;
    f.baseMultiple = 1;
  }
  if (auto remainder = dyn_cast<RemainderOp>(op)) {
    f.keep = false;
    f.m = remainder.getModulus();
    f.a = remainder.getFactor();
    f.term = remainder.getTerm();
  }
  return f;
}

/// floor(Q/2) = (Q - 1)/2, modulo an odd prime.
uint64_t halfProduct(ArrayRef<uint64_t> moduli, uint64_t p) {
  return mulMod(addMod(productMod(moduli, p), p - 1, p), p / 2 + 1, p);
}

} // namespace

ConversionMatrix matrixOfBaseConversion(Operation *conversion) {
  ArrayRef<uint64_t> sources = typeOf(conversion->getOperand(0)).getRing().getModuli();
  Formula f = formulaOf(conversion, sources);
  ConversionMatrix matrix;
  matrix.sourcesPerSum = f.digitSize;
  matrix.correctionModulus = f.m;

  matrix.factors.assign(sources.size(), 1);
  matrix.offsets.assign(sources.size(), 0);
  for (auto [i, q] : llvm::enumerate(f.base)) {
    matrix.factors[i] = inverseMod(cofactors(f.base, f.digitSize, q)[i], q);
    if (f.centresSum)
      matrix.offsets[i] = mulMod(halfProduct(f.base, q), matrix.factors[i], q);
    if (f.centresTerms)
      matrix.offsets[i] = q / 2;
  }

  if (f.m != 0) {
    for (uint64_t cofactor : cofactors(f.base, f.digitSize, f.m))
      matrix.weights.push_back(mulMod(cofactor, f.a, f.m));
    matrix.weights.resize(sources.size(), f.b);
    matrix.weights.push_back(f.term);
  }

  for (uint64_t p : typeOf(conversion->getResult(0)).getRing().getModuli()) {
    Words row = f.keep ? cofactors(f.base, f.digitSize, p) : Words();
    row.resize(sources.size(), 0);
    uint64_t scale = f.baseMultiple == 0 ? 1 : productMod(f.base, p);
    if (f.baseMultiple < 0)
      scale = negMod(scale, p);
    if (f.m != 0)
      row.push_back(scale);
    matrix.entries.append(row);
    for (size_t first = 0; first < f.base.size(); first += f.digitSize) {
      uint64_t excess = f.centresSum ? halfProduct(f.base, p) : mulMod(scale, f.centre, p);
      for (size_t i = first; f.centresTerms && i < std::min(first + f.digitSize, f.base.size());
           ++i)
        excess = addMod(excess, mulMod(matrix.offsets[i], row[i], p), p);
      matrix.biases.push_back(negMod(excess, p));
    }
  }
  return matrix;
}

} // namespace ringsmith::poly
