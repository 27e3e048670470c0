// The wide dialect. Wide.td states the mathematics of each operation.
#ifndef RINGSMITH_DIALECTS_WIDE_WIDE_H
#define RINGSMITH_DIALECTS_WIDE_WIDE_H

#include "dialects/Poly/Poly.h"
#include "dialects/Wide/Width.h"

namespace ringsmith::wide {

/// Marks the operations that only the passes make.
template <typename Op>
class Lowered : public mlir::OpTrait::TraitBase<Op, Lowered> {};

} // namespace ringsmith::wide

#include "dialects/Wide/WideDialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/Wide/WideTypes.h.inc"
#define GET_OP_CLASSES
#include "dialects/Wide/WideOps.h.inc"

namespace ringsmith::wide {

inline bool isInt(mlir::Value value) { return mlir::isa<IntType>(value.getType()); }
inline IntType intOf(mlir::Value value) { return mlir::cast<IntType>(value.getType()); }
inline Width widthOf(mlir::Value value) { return intOf(value).getWidth(); }

} // namespace ringsmith::wide

#endif
