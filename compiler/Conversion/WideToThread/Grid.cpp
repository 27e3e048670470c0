#include "compiler/Conversion/WideToThread/Grid.h"
#include "dialects/Thread/Thread.h"

using namespace mlir;

namespace ringsmith::wide {

Values unravel(IntegerBuilder &b, Value number, ArrayRef<int64_t> shape) {
  Values index(shape.size(), b.number(0));
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1)
      continue;
    Value outer = llvm::product_of(shape.take_front(axis)) == 1
                      ? b.number(0)
                      : b.createOrFold<arith::DivUIOp>(number, b.number(shape[axis]));
    index[axis] = b.sub(number, b.mul(outer, shape[axis]));
    number = outer;
  }
  return index;
}

/// A polynomial gets blocks of its own if it fills them exactly, or takes more than two of them, so
/// that at most a third of their threads are surplus.
Grid::Grid(IntType domain, int64_t lanes)
    : domain(domain), run(domain.getLength() < lanes ? 1 : lanes),
      runsOfRow(llvm::divideCeilSigned(domain.getLength(), run)),
      rows(domain.getSize() / domain.getLength()),
      tiled(domain.getLength() % kBlockThreads == 0 || domain.getLength() > 2 * kBlockThreads) {}

int64_t Grid::getBlocks() const {
  return tiled ? rows * getTiles() : llvm::divideCeilSigned(rows * runsOfRow * run, kBlockThreads);
}

Grid::Position Grid::emit(IntegerBuilder &b) const {
  Position position;
  Value block = thread::BlockIdOp::create(b, 0);
  Value thread = thread::ThreadIdOp::create(b);
  SmallVector<int64_t> shape(domain.getShape());
  if (tiled) {
    shape.back() = getTiles();
    position.index = unravel(b, block, shape);
    position.tile = block = position.index.back();
  }

  int64_t runs = tiled ? runsOfRow : rows * runsOfRow;
  Value number = b.add(b.mul(block, kBlockThreads / run), b.shiftRight(thread, llvm::Log2_64(run)));
  if (runs * run % kBlockThreads != 0) {
    position.isFirst = b.less(number, runs);
    number = b.min(number, runs - 1);
  }
  if (shape.empty())
    return position;
  shape.back() = runsOfRow;
  if (tiled)
    position.index.back() = number;
  else
    position.index = unravel(b, number, shape);

  Value first = b.mul(position.index.back(), run);
  if (domain.getLength() % run != 0)
    first = b.min(first, domain.getLength() - run);
  position.index.back() = b.add(first, b.bitAnd(thread, run - 1));
  return position;
}

} // namespace ringsmith::wide
