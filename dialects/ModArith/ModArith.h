// The modarith dialect. ModArith.td describes the operations, and Arithmetic.h their bounds.
#ifndef RINGSMITH_DIALECTS_MODARITH_MODARITH_H
#define RINGSMITH_DIALECTS_MODARITH_MODARITH_H

#include "dialects/ModArith/Arithmetic.h"
#include "dialects/Support/Syntax.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace ringsmith::modarith {

inline llvm::hash_code hash_value(const Arithmetic &rules) { // NOLINT(*-identifier-naming)
  return llvm::hash_combine(rules.width, rules.maxModulus, rules.constants, rules.products);
}

mlir::LogicalResult verifyBounds(mlir::Operation *op);

} // namespace ringsmith::modarith

#include "dialects/ModArith/ModArithDialect.h.inc"
#include "dialects/ModArith/ModArithInterfaces.h.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/ModArith/ModArithAttrs.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/ModArith/ModArithTypes.h.inc"
#define GET_OP_CLASSES
#include "dialects/ModArith/ModArithOps.h.inc"

namespace ringsmith::modarith {

inline ArithmeticAttr arithmeticOf(mlir::Value modulus) {
  return mlir::cast<ModulusType>(modulus.getType()).getArithmetic();
}

/// The rules of an operation whose first operand is the modulus.
inline Arithmetic rulesOf(mlir::Operation *op) {
  return arithmeticOf(op->getOperand(0)).getRules();
}

inline Bound boundOf(mlir::Value word) { return mlir::cast<WordType>(word.getType()).getBound(); }

} // namespace ringsmith::modarith

#endif
