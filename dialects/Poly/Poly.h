// The poly dialect. Poly.td states the mathematics of each operation.
#ifndef RINGSMITH_DIALECTS_POLY_POLY_H
#define RINGSMITH_DIALECTS_POLY_POLY_H

#include "dialects/Poly/Conversions.h"
#include "dialects/Support/Syntax.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace ringsmith::poly {

enum class Form : uint8_t { Coeff, Eval };

/// Implemented by another dialect in which users can write a whole program.
class SourceDialect : public mlir::DialectInterface::Base<SourceDialect> {
public:
  explicit SourceDialect(mlir::Dialect *dialect) : Base(dialect) {}

  /// Checks a function whose results are of this dialect's types.
  virtual mlir::LogicalResult verifyProgram(mlir::Location location, mlir::FunctionType type,
                                            mlir::Block &body, unsigned storageBytes) const = 0;
};

} // namespace ringsmith::poly

#include "dialects/Poly/PolyDialect.h.inc"
#include "dialects/Poly/PolyInterfaces.h.inc"
#include "dialects/Poly/PolyTypeInterfaces.h.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/Poly/PolyAttrs.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/Poly/PolyTypes.h.inc"
#define GET_OP_CLASSES
#include "dialects/Poly/PolyOps.h.inc"

namespace ringsmith::poly {

inline bool isPoly(mlir::Value value) { return mlir::isa<PolyType>(value.getType()); }
inline PolyType typeOf(mlir::Value value) { return mlir::cast<PolyType>(value.getType()); }

/// Whether a value is an argument or the result of a routine, and so has a buffer of its own.
inline bool liesInMemory(mlir::Value value) {
  return mlir::isa<mlir::BlockArgument>(value) || value.getDefiningOp<RoutineOp>();
}

/// Whether a value is an argument, or only a way to address the polynomials of another value.
inline bool isView(mlir::Value value) {
  return liesInMemory(value) || mlir::isa<TakeOp, SliceOp, TakeLimbsOp, BroadcastOp, AutomorphismOp,
                                          RepeatOp, StackOp, JoinLimbsOp>(value.getDefiningOp());
}

/// A stack of up to this many views is read where they lie. Each takes a few words of a launch's
/// arguments, so a longer stack is copied.
constexpr size_t kMaxListEntries = 32;

} // namespace ringsmith::poly

#endif
