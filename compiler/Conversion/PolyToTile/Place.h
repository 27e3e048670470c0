// Where an array of polynomials lies, before it is known whether it will be read or written.
#ifndef RINGSMITH_COMPILER_CONVERSION_POLYTOTILE_PLACE_H
#define RINGSMITH_COMPILER_CONVERSION_POLYTOTILE_PLACE_H

#include "dialects/Poly/Poly.h"
#include "dialects/Tile/Tile.h"

namespace ringsmith {

/// How a view picks along its last stride, given the digit that each limb is in.
struct Digits {
  bool others = false, own = false;
  int64_t size = 0;
};

/// Strided polynomials in one buffer or, along one axis, a list of such.
class Place {
public:
  /// All of a buffer. If its words are unreduced, `channel` is that of the view that writes them.
  static Place wholeOf(mlir::Value buffer, mlir::Type type, std::optional<int64_t> channel = {});
  /// The places along a new axis, if one view can list them.
  static std::optional<Place> stack(llvm::ArrayRef<Place> places, unsigned axis);

  Place at(unsigned axis, int64_t index) const;
  Place sliced(unsigned axis, int64_t first, int64_t extent) const;
  Place fromLimb(int64_t limb) const;
  Place broadcast(unsigned axis) const;
  Place withAxisLast(unsigned axis) const;
  /// Through X -> X^g, for roots of this order.
  Place permuted(uint64_t g, uint64_t order) const;
  Place repeated(unsigned bits) const;
  /// From the first limb of a plain place on: an array of this type, or else no axes.
  Place denseFromStart(mlir::Type type = {}) const;

  /// Whether each entry is at its own index in a limb of one buffer.
  bool isPlain() const { return !listAxis && entries.front().element == 1 && repeatBits == 0; }
  /// Whether an array of this type lies here as an operand would: in order, and without gaps.
  bool isDense(poly::PolyType type) const;
  bool listsLastAxis() const { return listAxis == entries.front().strides.size() - 1; }
  /// Of a plain place.
  mlir::Value getBuffer() const { return entries.front().buffer; }

  mlir::Value view(mlir::OpBuilder &b, poly::Form form = poly::Form::Coeff,
                   Digits digits = {}) const;

private:
  struct Entry {
    mlir::Value buffer;
    int64_t offset = 0;
    /// That of the list's axis is 0.
    llvm::SmallVector<int64_t> strides = {};
    uint64_t element = 1;
  };

  Place withEach(llvm::function_ref<void(Entry &)> change) const;

  llvm::SmallVector<Entry, 1> entries;
  std::optional<unsigned> listAxis;
  unsigned repeatBits = 0;
  std::optional<int64_t> channel;
};

} // namespace ringsmith

#endif
