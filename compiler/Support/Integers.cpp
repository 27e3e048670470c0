#include "compiler/Support/Integers.h"
#include "dialects/Thread/Thread.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::arith;

namespace ringsmith {

Value IntegerBuilder::number(uint64_t value, unsigned width) {
  APInt bits(width, value, /*isSigned=*/false, /*implicitTrunc=*/true);
  return ConstantOp::create(*this, getIntegerAttr(getIntegerType(width), bits));
}

/// An integer of this width, or a vector of them if `like` is one.
static Type integersLike(Value like, unsigned width) {
  Type type = IntegerType::get(like.getContext(), width);
  auto vector = dyn_cast<VectorType>(like.getType());
  return vector ? vector.clone(type) : type;
}

static unsigned widthOf(Value x) { return getElementTypeOrSelf(x).getIntOrFloatBitWidth(); }

Value IntegerBuilder::valueOf(Operand operand, Value like) {
  if (operand.value)
    return operand.value;
  if (auto vector = dyn_cast<VectorType>(like.getType()))
    return ConstantOp::create(*this,
                              DenseElementsAttr::get(vector, APInt(widthOf(like), operand.number)));
  return number(operand.number, widthOf(like));
}

Value IntegerBuilder::resize(Value x, unsigned width) {
  if (widthOf(x) == width)
    return x;
  return widthOf(x) < width ? createOrFold<ExtUIOp>(integersLike(x, width), x)
                            : createOrFold<TruncIOp>(integersLike(x, width), x);
}

Value IntegerBuilder::asReal(Value bits) { return createOrFold<BitcastOp>(getF64Type(), bits); }
Value IntegerBuilder::asBits(Value real) { return createOrFold<BitcastOp>(getI64Type(), real); }

Value IntegerBuilder::add(Value x, Operand y) { return createOrFold<AddIOp>(x, valueOf(y, x)); }
Value IntegerBuilder::sub(Value x, Operand y) { return createOrFold<SubIOp>(x, valueOf(y, x)); }
Value IntegerBuilder::mul(Value x, Operand y) { return createOrFold<MulIOp>(x, valueOf(y, x)); }
Value IntegerBuilder::bitAnd(Value x, Operand y) { return createOrFold<AndIOp>(x, valueOf(y, x)); }
Value IntegerBuilder::bitOr(Value x, Operand y) { return createOrFold<OrIOp>(x, valueOf(y, x)); }
Value IntegerBuilder::min(Value x, Operand y) { return createOrFold<MinUIOp>(x, valueOf(y, x)); }

Value IntegerBuilder::shiftLeft(Value x, Operand y) {
  return createOrFold<ShLIOp>(x, valueOf(y, x));
}

Value IntegerBuilder::shiftRight(Value x, Operand y) {
  return createOrFold<ShRUIOp>(x, valueOf(y, x));
}

Value IntegerBuilder::less(Value x, Operand y) {
  return createOrFold<CmpIOp>(CmpIPredicate::ult, x, valueOf(y, x));
}

Value IntegerBuilder::equal(Value x, Operand y) {
  return createOrFold<CmpIOp>(CmpIPredicate::eq, x, valueOf(y, x));
}

Value IntegerBuilder::isNegative(Value x) {
  return createOrFold<CmpIOp>(CmpIPredicate::slt, x, valueOf(0, x));
}

Value IntegerBuilder::select(Value condition, Value x, Operand y) {
  return createOrFold<SelectOp>(condition, x, valueOf(y, x));
}

Value IntegerBuilder::spread(Value x, ArrayRef<int64_t> weights) {
  Value sum = number(0);
  // A run of bits whose weights double is one field of x.
  for (size_t first = 0, end = 0; first < weights.size(); first = end) {
    for (end = first + 1; end < weights.size() && weights[end] == 2 * weights[end - 1];)
      ++end;
    if (weights[first] == 0)
      continue;
    Value field = shiftRight(x, first);
    if (end < weights.size())
      field = bitAnd(field, (1U << (end - first)) - 1);
    sum = add(mul(field, weights[first]), sum);
  }
  return sum;
}

Value IntegerBuilder::lookUp(Value index, ArrayRef<uint64_t> table, unsigned width) {
  return thread::LookupOp::create(*this, getIntegerType(width), index, asSigned(table));
}

void IntegerBuilder::when(Value condition, function_ref<void()> body) {
  auto branch = scf::IfOp::create(*this, condition, /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  body();
}

ValueRange IntegerBuilder::loop(Value end, unsigned step, ValueRange initial, LoopBody body) {
  Value start = number(0);
  auto loop = scf::ForOp::create(*this, start, end, number(step), initial,
                                 [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBody());
  SmallVector<Value> carried = body(loop.getInductionVar(), loop.getRegionIterArgs());
  scf::YieldOp::create(*this, carried);
  return loop.getResults();
}

} // namespace ringsmith
