// Where the launches of a fused program read and write.
#ifndef RINGSMITH_COMPILER_TRANSFORMS_TILE_ACCESSES_H
#define RINGSMITH_COMPILER_TRANSFORMS_TILE_ACCESSES_H

#include "dialects/Tile/Tile.h"

namespace ringsmith {

/// One operation's use of a view, or of one entry of a list.
struct Access {
  unsigned launch;
  tile::InstanceOp instance;
  /// The load, mix or store in the body, or else a call, which has no instance.
  mlir::Operation *op;
  tile::ViewOp view;
  unsigned operandOfCall = 0;

  bool writes() const { return instance ? mlir::isa<tile::StoreOp>(op) : operandOfCall == 0; }
  /// The type of the list, if the view is an entry of one.
  tile::ViewType typeInBody() const {
    return mlir::cast<tile::ViewType>(op->getOperand(0).getType());
  }
  /// The extent along each of the view's strides.
  llvm::SmallVector<int64_t> extents();
  /// The run of limbs that holds all it touches.
  int64_t begin();
  int64_t end();
  /// Whether the runs of limbs that the two touch meet.
  bool overlaps(Access &other);
};

/// In the order of the launches.
std::vector<Access> accessesOf(tile::ProgramOp program);

} // namespace ringsmith

#endif
