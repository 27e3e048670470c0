// The machines on which the formulas become IR.
#ifndef RINGSMITH_COMPILER_SUPPORT_EMITTER_H
#define RINGSMITH_COMPILER_SUPPORT_EMITTER_H

#include "compiler/Arithmetic/Formulas.h"
#include "compiler/Support/Integers.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <map>

namespace ringsmith {

/// A modulus at run time: an index into tables in constant memory. Each of its constants is emitted
/// once, next to `anchor`, when it is first asked for.
class ModulusConstants {
public:
  ModulusConstants(mlir::Operation *anchor, mlir::Value modulusIndex,
                   llvm::ArrayRef<uint64_t> moduli)
      : b(anchor->getLoc(), anchor), modulusIndex(modulusIndex), moduli(moduli) {}

  mlir::Value parameter(Parameter parameter, unsigned width) {
    mlir::Value &value = parameters[{parameter, width}];
    if (!value)
      value = lookUp(llvm::PowerOf2Ceil(width),
                     [&](uint64_t q) { return parameterOf(parameter, q, width); });
    return value;
  }

  mlir::Value multiple(uint64_t k, unsigned width) {
    mlir::Value &value = multiples[{k, width}];
    if (!value)
      value = b.mul(parameter(Parameter::Modulus, width), k);
    return value;
  }

  /// The same from a table of its own, so that no back end sees a product in it.
  mlir::Value storedMultiple(uint64_t k, unsigned width) {
    mlir::Value &value = multiples[{k, width}];
    if (!value)
      value = lookUp(width,
                     [&](uint64_t q) { return k * q & llvm::maskTrailingOnes<uint64_t>(width); });
    return value;
  }

  /// q or 1/q, in floating point.
  mlir::Value real(bool reciprocal) {
    mlir::Value &value = reals[reciprocal];
    if (!value)
      value = b.asReal(lookUp(64, [&](uint64_t q) {
        return llvm::bit_cast<uint64_t>(reciprocal ? 1 / double(q) : double(q));
      }));
    return value;
  }

private:
  mlir::Value lookUp(unsigned width, llvm::function_ref<uint64_t(uint64_t)> entry) {
    return b.lookUp(modulusIndex, llvm::map_to_vector(moduli, entry), width);
  }

  IntegerBuilder b;
  mlir::Value modulusIndex;
  llvm::ArrayRef<uint64_t> moduli;
  std::map<std::pair<Parameter, unsigned>, mlir::Value> parameters;
  std::map<std::pair<uint64_t, unsigned>, mlir::Value> multiples;
  std::array<mlir::Value, 2> reals;
};

class WordEmitter {
public:
  using Word = mlir::Value;
  using Half = mlir::Value;
  using Wide = mlir::Value;

  WordEmitter(IntegerBuilder &builder, ModulusConstants &modulus, unsigned width)
      : b(builder), modulus(modulus), width(width) {}

  static bool hasWideMin() { return false; }
  static bool hasAddMin() { return false; }
  static bool hasCarries() { return false; }

  Word constant(uint64_t n) { return b.number(n, llvm::PowerOf2Ceil(width)); }
  Word parameter(Parameter which) { return modulus.parameter(which, width); }
  Word multiple(uint64_t k) { return modulus.multiple(k, width); }

  Word add(Word x, Word y) { return b.add(x, y); }
  Word sub(Word x, Word y) { return b.sub(x, y); }
  Word mul(Word x, Word y) { return b.mul(x, y); }
  Word addProduct(Word sum, Word x, Word y) { return add(sum, mul(x, y)); }
  Word bitAnd(Word x, Word y) { return b.bitAnd(x, y); }
  Word bitOr(Word x, Word y) { return b.bitOr(x, y); }
  Word shiftLeft(Word x, Word y) { return b.shiftLeft(x, y); }
  Word shiftRight(Word x, Word y) { return b.shiftRight(x, y); }
  Word min(Word x, Word y) { return b.min(x, y); }
  Word less(Word x, Word y) { return b.less(x, y); }
  Word isNegative(Word x) { return b.isNegative(x); }
  Word select(Word condition, Word x, Word y) { return b.select(condition, x, y); }

  Wide multiplyWide(Word x, Word y) {
    return b.mul(b.resize(x, 2 * width), b.resize(y, 2 * width));
  }
  Wide addWide(Wide x, Wide y) { return b.add(x, y); }
  Wide addWideProduct(Wide sum, Word x, Word y) { return addWide(multiplyWide(x, y), sum); }
  Word low(Wide z) { return b.resize(z, width); }
  Word high(Wide z) { return low(b.shiftRight(z, width)); }
  Wide join(Word low, Word high) {
    return b.bitOr(b.shiftLeft(b.resize(high, 2 * width), width), b.resize(low, 2 * width));
  }

  /// Of words below 2^bits.
  Wide sumOfProducts(mlir::ValueRange lhs, mlir::ValueRange rhs, unsigned /*bits*/) {
    Wide sum;
    for (auto [x, y] : llvm::zip(lhs, rhs))
      sum = sum ? addWide(sum, multiplyWide(x, y)) : multiplyWide(x, y);
    return sum;
  }

  Half lowHalf(Word x) { return b.resize(x, width / 2); }
  Half highHalf(Word x) { return lowHalf(b.shiftRight(x, width / 2)); }
  Word multiplyHalves(Half x, Half y) { return b.mul(b.resize(x, width), b.resize(y, width)); }
  Word addHalves(Word sum, Half x, Half y) { return add(sum, multiplyHalves(x, y)); }
  Word crossHigh(Word x, Word y) {
    auto wide = [&](Half u, Half v) { return b.resize(multiplyHalves(u, v), 2 * width); };
    Wide sum = addWide(wide(highHalf(x), lowHalf(y)), wide(lowHalf(x), highHalf(y)));
    return low(b.shiftRight(sum, width / 2));
  }
  Word addHalvesHigh(Word sum, Half x, Half y) {
    return add(sum, b.shiftRight(multiplyHalves(x, y), width / 2));
  }

protected:
  IntegerBuilder &b;
  ModulusConstants &modulus;
  unsigned width;
};

class RealEmitter {
public:
  using Real = mlir::Value;

  RealEmitter(IntegerBuilder &builder, ModulusConstants &constants)
      : b(builder), constants(constants) {}

  Real real(double x) { return mlir::arith::ConstantOp::create(b, b.getF64FloatAttr(x)); }
  Real modulus() { return constants.real(/*reciprocal=*/false); }
  Real reciprocal() { return constants.real(/*reciprocal=*/true); }
  Real add(Real x, Real y) { return mlir::arith::AddFOp::create(b, x, y); }
  Real sub(Real x, Real y) { return mlir::arith::SubFOp::create(b, x, y); }
  Real mul(Real x, Real y) { return mlir::arith::MulFOp::create(b, x, y); }
  Real neg(Real x) { return mlir::arith::NegFOp::create(b, x); }
  Real fma(Real x, Real y, Real z) { return mlir::math::FmaOp::create(b, x, y, z); }

  /// An integer below 2^52, times 2^shift. It becomes the significand of a number next to `base`.
  Real fromInteger(mlir::Value x, int shift = 0) {
    double base = std::ldexp(0x1p52, shift);
    return sub(b.asReal(withExponent(b.resize(x, 64), llvm::bit_cast<uint64_t>(base))), real(base));
  }

  /// The signed integer in a number between -2^51 and 2^51.
  mlir::Value toInteger(Real x) {
    constexpr double kBase = 0x1.8p52;
    return b.sub(b.asBits(add(x, real(kBase))), llvm::bit_cast<uint64_t>(kBase));
  }

private:
  /// The exponent joins the first term of a sum, whose high bits must be set in any case.
  mlir::Value withExponent(mlir::Value x, uint64_t exponent, bool isTerm = false) {
    if (auto sum = x.getDefiningOp<mlir::arith::AddIOp>())
      return b.add(withExponent(sum.getLhs(), exponent, /*isTerm=*/true), sum.getRhs());
    return isTerm ? b.add(x, exponent) : b.bitOr(x, exponent);
  }

  IntegerBuilder &b;
  ModulusConstants &constants;
};

} // namespace ringsmith

#endif
