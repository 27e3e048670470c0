#include "compiler/Conversion/WideToThread/Memory.h"
#include "compiler/Conversion/TileToThread/Record.h"
#include "compiler/Transforms/Wide/Arrays.h"

using namespace mlir;

namespace ringsmith::wide {

Memory::Memory(IntegerBuilder &builder, Type type, Value address, thread::Space space,
               bool isOperand)
    : b(&builder), address(address), space(space) {
  if (auto polynomials = dyn_cast<poly::PolyType>(type)) {
    wordCount = polynomials.getLimbCount();
    wordStride = int64_t(polynomials.getRing().getN());
    strides = tile::denseStrides(polynomials.getShape(), wordCount * wordStride);
    strides.push_back(1);
    return;
  }
  auto integers = cast<IntType>(type);
  bool inPlanes = !isOperand && !isLong(integers);
  isSigned = integers.getWidth().isSigned;
  wordCount = integers.getWordCount();
  wordStride = inPlanes ? integers.getSize() : 1;
  strides = tile::denseStrides(integers.getShape(), inPlanes ? 1 : wordCount);
}

Value Memory::locate(ArrayRef<Value> index) const {
  Value result = address;
  for (auto [at, stride] : llvm::zip_equal(index, strides))
    result = b->add(result, b->mul(b->resize(at, 64), stride * kWordBytes));
  return result;
}

Value Memory::step(Value integer, Value word) const {
  return b->add(integer, b->mul(b->resize(word, 64), wordStride * kWordBytes));
}

Value Memory::read(Value integer, int64_t word) const {
  return thread::ReadOp::create(*b, b->getI64Type(), space, integer, word * wordStride * kWordBytes)
      .getResult(0);
}

void Memory::write(Value integer, int64_t word, Value bits) const {
  thread::WriteOp::create(*b, space, integer, word * wordStride * kWordBytes, bits);
}

Value Memory::readExtended(Value integer, Value word) const {
  auto maskIf = [&](Value condition) { return b->sub(b->number(0, 64), b->resize(condition, 64)); };
  // A negative word number wraps round to a large one, and so reads the last word.
  Value bits = read(integer, b->min(word, wordCount - 1));
  Value inside = maskIf(b->less(word, wordCount));
  if (!isSigned)
    return b->bitAnd(bits, inside);
  Value sign = arith::ShRSIOp::create(*b, bits, b->number(63, 64));
  Value beyond = b->sub(maskIf(b->less(word, INT32_MAX)), inside);
  return b->bitOr(b->bitAnd(bits, inside), b->bitAnd(sign, beyond));
}

Value Memory::readField(Value integer, Value offset, int64_t alignment) const {
  Value word = b->createOrFold<arith::ShRSIOp>(offset, b->number(6));
  Value low = readExtended(integer, word);
  if (alignment % 64 == 0)
    return low;
  Value high = readExtended(integer, b->add(word, 1));
  Value amount = b->resize(b->bitAnd(offset, 63), 64);
  // The high word moves in two steps, since the amount may be zero.
  return b->bitOr(b->shiftRight(low, amount),
                  b->shiftLeft(b->add(high, high), b->sub(b->number(63, 64), amount)));
}

Value Bindings::argument(size_t number) {
  return thread::ArgumentOp::create(b, b.getI64Type(), b.number(0), number * kWordBytes);
}

Memory Bindings::ofView(Value view, Type type) {
  auto [entry, isNew] = views.try_emplace(view, arguments.words.size());
  if (isNew)
    records.writeView(view.getDefiningOp<tile::ViewOp>(), arguments);
  bool isOperand = arguments.bases[entry->second] != thread::DispatchOp::kWorkspace;
  return {b, type, argument(entry->second), thread::Space::Global, isOperand};
}

Value Bindings::ofTable(const Words &words) {
  auto [entry, isNew] = tables.try_emplace(words, arguments.words.size());
  if (isNew)
    records.point(words, arguments);
  return argument(entry->second);
}

Memory Bindings::ofConstant(ConstantOp constant) {
  return {b, constant.getType(), ofTable(Words(asWords(constant.getWords()))), thread::Space::Table,
          /*isOperand=*/true};
}

} // namespace ringsmith::wide
