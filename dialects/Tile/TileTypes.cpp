// Layouts, matrices and the other attributes and types of the tile dialect.
#include "dialects/Tile/Tile.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ringsmith;
using namespace ringsmith::tile;

#include "dialects/Tile/TileEnums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/Tile/TileAttrs.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/Tile/TileTypes.cpp.inc"

void TileDialect::registerTypes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "dialects/Tile/TileAttrs.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialects/Tile/TileTypes.cpp.inc"
      >();
}

LogicalResult ShapeAttr::verify(function_ref<InFlightDiagnostic()> emitError, ShapeKind kind,
                                std::optional<unsigned> pass) {
  if ((kind == ShapeKind::Pass) != pass.has_value())
    return emitError() << "a shape has a number exactly if it is that of a pass";
  return success();
}

LogicalResult LayoutAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 ArrayRef<int64_t> registers, ArrayRef<int64_t> threads,
                                 ArrayRef<int64_t> blocks) {
  SmallVector<int64_t> bits(threads);
  llvm::erase(bits, kLimbBit);
  llvm::append_range(bits, registers);
  llvm::append_range(bits, blocks);
  llvm::sort(bits);
  if (!llvm::equal(bits, llvm::seq<int64_t>(int64_t(bits.size()))))
    return emitError() << "a layout must place each bit of the index once";
  return success();
}

int64_t LayoutAttr::getRegisterIndex(unsigned r) const {
  int64_t index = 0;
  for (auto [position, bit] : llvm::enumerate(getRegisters()))
    index |= int64_t(r >> position & 1) << bit;
  return index;
}

LogicalResult MatrixAttr::verify(function_ref<InFlightDiagnostic()> emitError, unsigned,
                                 unsigned sourceCount, ArrayRef<uint64_t> factors,
                                 ArrayRef<uint64_t> offsets, unsigned, ArrayRef<uint64_t> weights,
                                 ArrayRef<uint64_t> entries, ArrayRef<uint64_t> biases) {
  size_t columns = sourceCount + !weights.empty();
  if ((!factors.empty() && factors.size() != sourceCount) || offsets.size() != factors.size() ||
      (!weights.empty() && weights.size() != columns) || columns == 0 || entries.empty() ||
      entries.size() % columns != 0 || biases.empty() ||
      biases.size() % (entries.size() / columns) != 0)
    return emitError() << "the lists of a matrix do not agree in length";
  return success();
}

int64_t ArrayType::getSize() const { return llvm::product_of(getShape()) * getLimbs(); }

SmallVector<int64_t> tile::denseStrides(ArrayRef<int64_t> shape, int64_t limbs) {
  SmallVector<int64_t> strides(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; limbs *= shape[axis])
    strides[axis] = limbs;
  return strides;
}
