#include "compiler/Support/ByteProducts.h"
#include "dialects/Thread/Thread.h"

using namespace mlir;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {

/// A lane reads its words of two matrices at once, and a block has those of all lanes.
constexpr unsigned kLaneBytes = 16, kBlockBytes = 32 * kLaneBytes;

LayoutAttr quadLayoutOf(MLIRContext *context, ArrayRef<int64_t> registers, ArrayRef<int64_t> quads,
                        ArrayRef<int64_t> blocks) {
  SmallVector<int64_t> threads(llvm::Log2_32(kQuad), LayoutAttr::kLimbBit);
  llvm::append_range(threads, quads);
  return LayoutAttr::get(context, registers, threads, blocks);
}

void appendRightMatrices(Words &words, ByteSteps steps, unsigned targetBytes,
                         ArrayRef<SmallVector<UInt128>> weights) {
  size_t start = words.size();
  words.resize(start + steps.matrixBytes(targetBytes) / 8, 0);
  for (auto [target, ofTarget] : llvm::enumerate(weights)) {
    for (auto [in, weight] : llvm::enumerate(ofTarget)) {
      size_t step = in / 8 / kQuad;
      size_t supplied = steps.isShort(step) ? 4 : 8;
      for (unsigned out = 0; out < targetBytes; ++out) {
        size_t block = (step * targetBytes + out) / 4;
        size_t lane = (2 * target + out % 2) * kQuad + in / supplied % kQuad;
        words[start + (block * kBlockBytes + lane * kLaneBytes) / 8 + out / 2 % 2] |=
            uint64_t(weight >> 8 * out & 0xff) << in % supplied * 8;
      }
    }
  }
}

RightMatrices::RightMatrices(IntegerBuilder &builder, Value address, ByteSteps steps,
                             unsigned targetBytes)
    : b(builder), steps(steps), targetBytes(targetBytes), known(steps.count) {
  Value offset = b.mul(b.bitAnd(ThreadIdOp::create(b), 31), kLaneBytes);
  own = b.add(address, b.resize(offset, address.getType().getIntOrFloatBitWidth()));
}

ArrayRef<Value> RightMatrices::of(unsigned step, unsigned matrix) {
  Space space = own.getType().isInteger(64) ? Space::Table : Space::Shared;
  SmallVector<Value> &words = known[step];
  size_t first = size_t(2) * matrix;
  while (words.size() <= first) {
    auto block = int64_t((size_t(step) * targetBytes + words.size()) / 4);
    llvm::append_range(words, ReadOp::create(b, SmallVector<Type>(4, b.getI32Type()), space, own,
                                             block * kBlockBytes)
                                  .getWords());
  }
  return ArrayRef(words).slice(first, steps.isShort(step) ? 1 : 2);
}

void PairSums::addStep(IntegerBuilder &b, ArrayRef<Value> left, RightMatrices &right,
                       unsigned step) {
  for (size_t first = 0; first < words.size(); first += 4) {
    MutableArrayRef<Value> sums = MutableArrayRef(words).slice(first, 4);
    SmallVector<Value> operands(left);
    llvm::append_range(operands, right.of(step, first / 4));
    llvm::append_range(operands, sums);
    llvm::copy(MmaOp::create(b, ValueRange(sums).getTypes(), operands).getSums(), sums.begin());
  }
}

} // namespace ringsmith
