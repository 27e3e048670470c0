#include "compiler/Transforms/Wide/Arrays.h"

using namespace mlir;

namespace ringsmith::wide {

static SmallVector<int64_t> shapeOf(Value x) { return llvm::to_vector(intOf(x).getShape()); }

static SmallVector<int64_t> axesOf(Value x) {
  return llvm::to_vector(llvm::seq<int64_t>(intOf(x).getRank()));
}

Value ArrayBuilder::constant(const APInt &number, Numbers shape) {
  Value scalar = ConstantOp::create(*this, typeFor({}, {number.getActiveBits(), false}),
                                    asSigned({number.getRawData(), number.getActiveWords()}));
  return follow(scalar, shape, {});
}

Value ArrayBuilder::add(Value x, Value y) {
  return AddOp::create(*this, typeFor(shapeOf(x), widthOf(x).plus(widthOf(y))), x, y);
}

Value ArrayBuilder::sub(Value x, Value y) {
  return SubOp::create(*this, typeFor(shapeOf(x), widthOf(x).minus(widthOf(y))), x, y);
}

Value ArrayBuilder::mul(Value x, Value y) {
  return MulOp::create(*this, typeFor(shapeOf(x), widthOf(x).times(widthOf(y))), x, y);
}

Value ArrayBuilder::wrap(Value x, Width width) {
  return widthOf(x) == width ? x : WrapOp::create(*this, typeFor(shapeOf(x), width), x);
}

Value ArrayBuilder::sum(Value x, unsigned axis) {
  SmallVector<int64_t> shape = shapeOf(x);
  Width width = widthOf(x).summed(shape[axis]);
  shape.erase(shape.begin() + axis);
  return SumOp::create(*this, typeFor(shape, width), x, axis);
}

Value ArrayBuilder::concat(ValueRange parts, unsigned axis) {
  SmallVector<int64_t> shape = shapeOf(parts.front());
  Width width = widthOf(parts.front());
  for (Value part : parts.drop_front()) {
    shape[axis] += intOf(part).getShape()[axis];
    width = width.either(widthOf(part));
  }
  return ConcatOp::create(*this, typeFor(shape, width), parts, axis);
}

Value ArrayBuilder::convolve(Value x, Value y) {
  SmallVector<int64_t> shape = shapeOf(x);
  int64_t other = intOf(y).getLength();
  Width width = widthOf(x).convolved(widthOf(y), std::min(shape.back(), other), false);
  shape.back() += other - 1;
  return ConvolveOp::create(*this, typeFor(shape, width), x, y, /*negacyclic=*/false);
}

ViewOp ArrayBuilder::follow(Value x, Numbers shape, Numbers sources, Numbers offsets) {
  SmallVector<int64_t> matrix(sources.size() * shape.size(), 0);
  for (auto [axis, source] : llvm::enumerate(sources))
    if (source >= 0)
      matrix[axis * shape.size() + source] = 1;
  SmallVector<int64_t> starts(offsets);
  starts.resize(sources.size(), 0);
  return ViewOp::create(*this, typeFor(shape, widthOf(x)), x, matrix, starts);
}

Value ArrayBuilder::window(Value x, unsigned axis, int64_t first, int64_t count) {
  SmallVector<int64_t> shape = shapeOf(x);
  if (first == 0 && count == shape[axis])
    return x;
  shape[axis] = count;
  SmallVector<int64_t> offsets(axis, 0);
  offsets.push_back(first);
  return follow(x, shape, axesOf(x), offsets);
}

Value ArrayBuilder::withAxis(Value x, unsigned axis, int64_t extent) {
  SmallVector<int64_t> shape = shapeOf(x);
  shape.insert(shape.begin() + axis, extent);
  SmallVector<int64_t> sources = axesOf(x);
  for (int64_t &source : llvm::drop_begin(sources, axis))
    ++source;
  return follow(x, shape, sources);
}

Value ArrayBuilder::withoutAxis(Value x, unsigned axis) {
  SmallVector<int64_t> shape = shapeOf(x);
  shape.erase(shape.begin() + axis);
  SmallVector<int64_t> sources = axesOf(x);
  sources.insert(sources.begin() + axis, -1);
  return follow(x, shape, ArrayRef(sources).drop_back());
}

Value ArrayBuilder::toeplitz(Value x, int64_t rows, int64_t columns) {
  SmallVector<int64_t> shape = shapeOf(x);
  shape.back() = rows;
  shape.push_back(columns);
  ViewOp view = follow(x, shape, axesOf(x));
  SmallVector<int64_t> matrix(view.getMatrix());
  matrix.back() = -1;
  view.setMatrix(matrix);
  return view;
}

Value ArrayBuilder::viewLike(ViewOp model, Value x) {
  SmallVector<int64_t> shape = shapeOf(model);
  SmallVector<int64_t> matrix;
  for (unsigned axis = 0; axis < model.getOffsets().size(); ++axis) {
    llvm::append_range(matrix, model.getRow(axis));
    matrix.push_back(0);
  }
  matrix.append(shape.size(), 0);
  matrix.push_back(1);
  shape.push_back(intOf(x).getLength());
  SmallVector<int64_t> offsets(model.getOffsets());
  offsets.push_back(0);
  return ViewOp::create(*this, typeFor(shape, widthOf(x)), x, matrix, offsets);
}

} // namespace ringsmith::wide
