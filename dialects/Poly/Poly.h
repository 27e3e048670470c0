// The poly dialect. Poly.td states the mathematics of each operation.
#ifndef RINGSMITH_DIALECTS_POLY_POLY_H
#define RINGSMITH_DIALECTS_POLY_POLY_H

#include "dialects/Support/Syntax.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace ringsmith::poly {

enum class Form : uint8_t { Coeff, Eval };

/// Marks the operations whose every result limb depends on several limbs of the operand.
template <typename Op>
class Conversion : public mlir::OpTrait::TraitBase<Op, Conversion> {};

} // namespace ringsmith::poly

#include "dialects/Poly/PolyDialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/Poly/PolyAttrs.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/Poly/PolyTypes.h.inc"
#define GET_OP_CLASSES
#include "dialects/Poly/PolyOps.h.inc"

namespace ringsmith::poly {

inline PolyType typeOf(mlir::Value value) { return mlir::cast<PolyType>(value.getType()); }

} // namespace ringsmith::poly

#endif
