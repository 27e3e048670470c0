// The inverse CRT of one coefficient: a mix from its limbs to the digits of an integer.
#ifndef RINGSMITH_COMPILER_CONVERSION_WIDETOTHREAD_LIFT_H
#define RINGSMITH_COMPILER_CONVERSION_WIDETOTHREAD_LIFT_H

#include "compiler/Conversion/WideToThread/Memory.h"

namespace ringsmith::wide {

struct Lift {
  llvm::ArrayRef<uint64_t> moduli;
  Memory limbs;
  /// The address of the coefficient in the first limb.
  mlir::Value coefficient;
  /// The low bits of the integer that are needed. No others are computed.
  Width width;
  /// The address of the four adjacent coefficients of the thread's quad of lanes, or null if tensor
  /// cores may not be used.
  mlir::Value quad = {};
};

Number emitLift(IntegerBuilder &b, NumberBuilder &numbers, Bindings &bindings, const Lift &lift);

/// The sum of limb i times factor i, plus `times` times `extra`, on byte tensor cores. The result
/// is in pieces of 32 bits, and as wide as `extra` and the factors are.
Values multiplyBytes(IntegerBuilder &b, Bindings &bindings, const Lift &lift,
                     llvm::ArrayRef<llvm::APInt> factors, mlir::Value times,
                     const llvm::APInt &extra);

} // namespace ringsmith::wide

#endif
