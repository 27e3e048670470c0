// The tile dialect. TileTypes.td introduces it.
#ifndef RINGSMITH_DIALECTS_TILE_TILE_H
#define RINGSMITH_DIALECTS_TILE_TILE_H

#include "dialects/Support/Syntax.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace ringsmith::tile {

/// Marks the operations whose every result entry depends on the same entry of the operands only.
template <typename Op>
class Map : public mlir::OpTrait::TraitBase<Op, Map> {};

} // namespace ringsmith::tile

#include "dialects/Tile/TileDialect.h.inc"
#include "dialects/Tile/TileEnums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/Tile/TileAttrs.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/Tile/TileTypes.h.inc"
#define GET_OP_CLASSES
#include "dialects/Tile/TileOps.h.inc"

namespace ringsmith::tile {

inline bool isArray(mlir::Value value) { return mlir::isa<ArrayType>(value.getType()); }
inline bool isFragment(mlir::Value value) { return mlir::isa<FragmentType>(value.getType()); }
inline ArrayType arrayOf(mlir::Value value) { return mlir::cast<ArrayType>(value.getType()); }

/// Whether an operation writes its second operand to memory.
inline bool writesArray(mlir::Operation *op) { return mlir::isa<StoreOp, DepositOp>(op); }

inline LayoutAttr layoutOf(mlir::Value fragment) {
  return mlir::cast<FragmentType>(fragment.getType()).getLayout();
}

/// The entries of a list, or else the view itself. Any other value has none.
llvm::SmallVector<ViewOp, 1> viewsOf(mlir::Value value);

/// The strides of a row-major array whose innermost axis has this many limbs.
llvm::SmallVector<int64_t> denseStrides(llvm::ArrayRef<int64_t> shape, int64_t limbs);

} // namespace ringsmith::tile

#endif
