// The machines for a GPU. Its multiplier adds a double word at no cost, but ptxas takes such sums
// apart unless it is given them as they should stay. Each hides members of WordEmitter.
#ifndef RINGSMITH_COMPILER_CONVERSION_MODARITHTOARITH_GPUEMITTERS_H
#define RINGSMITH_COMPILER_CONVERSION_MODARITHTOARITH_GPUEMITTERS_H

#include "compiler/Support/Emitter.h"
#include "dialects/Thread/Thread.h"

namespace ringsmith {

class GpuEmitter : public WordEmitter {
public:
  using WordEmitter::WordEmitter;

  static bool hasCarries() { return true; }

protected:
  /// Adds the product of the low `bits` bits of x and y to 64 bits.
  mlir::Value multiplyAdd(mlir::Value sum, mlir::Value x, mlir::Value y, unsigned bits) {
    return thread::MultiplyAddOp::create(b, sum, b.resize(x, 64), b.resize(y, 64), bits);
  }
};

class GpuWordEmitter : public GpuEmitter {
public:
  GpuWordEmitter(IntegerBuilder &builder, ModulusConstants &modulus)
      : GpuEmitter(builder, modulus, 32) {}

  static bool hasAddMin() { return true; }
  /// The multiplier is the busiest unit, and ptxas would give it every sum with k q.
  Word multiple(uint64_t k) { return modulus.storedMultiple(k, width); }
  Wide addWideProduct(Wide sum, Word x, Word y) { return multiplyAdd(sum, x, y, 32); }

  Wide sumOfProducts(mlir::ValueRange lhs, mlir::ValueRange rhs, unsigned /*bits*/) {
    Wide sum;
    for (auto [x, y] : llvm::zip(lhs, rhs))
      sum = sum ? addWideProduct(sum, x, y) : multiplyWide(x, y);
    return sum;
  }
};

class GpuDoubleWordEmitter : public GpuEmitter {
public:
  GpuDoubleWordEmitter(IntegerBuilder &builder, ModulusConstants &modulus)
      : GpuEmitter(builder, modulus, 64) {}

  /// From a plain product, ptxas would multiply again for every sum with k q.
  Word multiple(uint64_t k) { return mul(parameter(Parameter::Modulus), constant(k)); }
  Word mul(Word x, Word y) { return multiplyAdd(constant(0), x, y, 64); }
  Word multiplyHalves(Half x, Half y) { return addHalves(constant(0), x, y); }
  Word addProduct(Word sum, Word x, Word y) { return multiplyAdd(sum, x, y, 64); }
  Word addHalves(Word sum, Half x, Half y) { return multiplyAdd(sum, x, y, 32); }
  Word crossHigh(Word x, Word y) { return thread::CrossHighOp::create(b, x, y); }
};

} // namespace ringsmith

#endif
