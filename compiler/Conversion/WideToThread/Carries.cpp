// Adds up overlapping coefficients into the words of a long integer, in parallel.
//
// A thread sums the parts of coefficients that fall on each of its few words, and adds the overflow
// of the word before. That leaves carries of one bit. A run of words then either generates a carry,
// or passes one on if it is all ones, and a scan over those two flags gives each thread its carry
// in log steps.
#include "compiler/Conversion/WideToThread/Task.h"

using namespace mlir;

namespace ringsmith::wide {
namespace {

/// What a run of words does with a carry. Each flag is an i32 that is 0 or 1.
struct Flags {
  Value generates, propagates;
};

class CarryEmitter {
public:
  CarryEmitter(IntegerBuilder &builder, Task task, Bindings &bindings)
      : b(builder), task(task), bindings(bindings), op(task.value.getDefiningOp()),
        input(intOf(op->getOperand(0))), radix(op->getAttrOfType<IntegerAttr>("radix").getInt()),
        source(task.memoryOf(op->getOperand(0), bindings)), thread(thread::ThreadIdOp::create(b)) {}

  int64_t run() {
    IntType type = intOf(task.value);
    auto carry = dyn_cast<CarryOp>(op);
    int64_t spanWords =
        carry ? std::min(type.getWordCount(), CarryOp::kSpanWords) : CarryOp::kSpanWords;
    int64_t wordsOfThread = llvm::divideCeilSigned(spanWords, kBlockThreads);

    SmallVector<int64_t> grid(input.getShape());
    grid.back() = blocksOfCarries(task) / (input.getSize() / input.getLength());
    index = unravel(b, thread::BlockIdOp::create(b, 0), grid);
    Value span = index.pop_back_val();
    Value first = b.add(b.mul(span, CarryOp::kSpanWords), b.mul(thread, wordsOfThread));

    auto [words, own] = addUp(first, wordsOfThread);
    if (!carry) {
      Flags whole = scan(own, /*takesAll=*/true);
      b.when(b.equal(thread, 0), [&] {
        Memory output = task.output(bindings);
        output.write(output.locate(at(span)), 0, b.resize(pack(whole), 64));
      });
      return sharedBytes;
    }
    Flags before = scan(own, /*takesAll=*/false);
    if (carry.getLookahead())
      before = then(scan(spansBefore(span, carry.getLookahead()), /*takesAll=*/true), before);
    store(words, b.resize(before.generates, 64), first, type);
    return sharedBytes;
  }

private:
  Values at(Value last) const {
    Values whole = index;
    whole.push_back(last);
    return whole;
  }

  Flags neutral() { return {b.number(0), b.number(1)}; }
  Flags then(Flags low, Flags high) {
    return {b.bitOr(high.generates, b.bitAnd(high.propagates, low.generates)),
            b.bitAnd(high.propagates, low.propagates)};
  }

  Value pack(Flags flags) { return b.bitOr(flags.generates, b.shiftLeft(flags.propagates, 1)); }
  Flags unpackIf(Value condition, Value bits) {
    Value mask = b.sub(b.number(0), b.resize(condition, 32));
    bits = b.add(b.bitAnd(b.sub(bits, 2), mask), 2);
    return {b.bitAnd(bits, 1), b.shiftRight(bits, 1)};
  }

  /// x + y, and the carry out of it. It takes no comparison, which a back end could branch on.
  std::pair<Value, Value> addWithCarry(Value x, Value y) {
    Value sum = b.add(x, y);
    Value cleared = arith::XOrIOp::create(b, sum, b.number(UINT64_MAX, 64));
    return {sum, b.shiftRight(b.bitOr(b.bitAnd(x, y), b.bitAnd(b.bitOr(x, y), cleared)), 63)};
  }

  /// The sum of the parts of coefficients that fall on a word, as its low 64 bits and its overflow.
  /// Both are 0 for the word before the first.
  std::pair<Value, Value> gather(Value word) {
    Value position = b.mul(word, 64);
    // The last coefficient that starts within the word. Adding 64 radix keeps the dividend
    // positive.
    Value last = b.sub(
        b.createOrFold<arith::DivUIOp>(b.add(position, 63 + 64 * radix), b.number(radix)), 64);
    int64_t terms = (input.getBits() + 63 - std::gcd<int64_t>(radix, 64)) / radix + 1;
    if (radix == 64)
      terms = input.getWordCount();
    Value low = b.number(0, 64);
    Value high = low;
    for (int64_t back = 0; back < terms; ++back) {
      Value j = b.sub(radix == 64 ? word : last, back);
      Value coefficient = source.locate(at(b.min(j, input.getLength() - 1)));
      Value part = radix == 64
                       ? source.read(coefficient, back)
                       : source.readField(coefficient, b.sub(position, b.mul(j, radix)), radix);
      part = b.bitAnd(part, b.sub(b.number(0, 64), b.resize(b.less(j, input.getLength()), 64)));
      low = b.add(b.bitAnd(part, UINT32_MAX), low);
      high = b.add(b.shiftRight(part, 32), high);
    }
    high = b.add(high, b.shiftRight(low, 32));
    return {b.bitOr(b.bitAnd(low, UINT32_MAX), b.shiftLeft(high, 32)), b.shiftRight(high, 32)};
  }

  /// A thread's words as they are if no carry comes in.
  std::pair<Values, Flags> addUp(Value first, int64_t count) {
    Value overflow = gather(b.sub(first, 1)).second;
    Values words;
    Value carried = b.number(0, 64);
    Value ones = b.number(UINT64_MAX, 64);
    for (int64_t i = 0; i < count; ++i) {
      auto [low, high] = gather(b.add(first, i));
      auto [sum, out] = addWithCarry(low, b.add(overflow, carried));
      words.push_back(sum);
      ones = b.bitAnd(sum, ones);
      overflow = high;
      carried = out;
    }
    Value isFull = addWithCarry(ones, b.number(1, 64)).second;
    return {words, {b.resize(carried, 32), b.resize(isFull, 32)}};
  }

  /// The flags of this thread's share of the spans before this one.
  Flags spansBefore(Value span, Value lookahead) {
    Memory memory = task.memoryOf(lookahead, bindings);
    int64_t spans = intOf(lookahead).getLength();
    int64_t share = llvm::divideCeilSigned(spans, kBlockThreads);
    Flags flags = neutral();
    for (int64_t i = 0; i < share; ++i) {
      Value other = b.add(b.mul(thread, share), i);
      Value bits = memory.read(memory.locate(at(b.min(other, spans - 1))), 0);
      flags = then(flags, unpackIf(b.less(other, span), b.resize(bits, 32)));
    }
    return flags;
  }

  /// The combined flags of the threads before this one or, if `takesAll`, of the whole block. Each
  /// step of the scan has shared memory of its own, and so needs only one barrier.
  Flags scan(Flags flags, bool takesAll) {
    auto from = [&](Value other) {
      constexpr int64_t kBytes = 4;
      int64_t offset = std::exchange(sharedBytes, sharedBytes + kBlockThreads * kBytes);
      thread::WriteOp::create(b, thread::Space::Shared, b.mul(thread, kBytes), offset, pack(flags));
      thread::BarrierOp::create(b, thread::Scope::Block);
      auto read = thread::ReadOp::create(b, b.getI32Type(), thread::Space::Shared,
                                         b.mul(b.min(other, kBlockThreads - 1), kBytes), offset);
      return unpackIf(b.less(other, kBlockThreads), read.getResult(0));
    };
    for (int64_t distance = 1; distance < kBlockThreads; distance *= 2)
      flags = then(from(b.sub(thread, distance)), flags);
    return from(takesAll ? b.number(kBlockThreads - 1) : b.sub(thread, 1));
  }

  void store(const Values &words, Value carried, Value first, IntType type) {
    Memory output = task.output(bindings);
    for (auto [i, uncarried] : llvm::enumerate(words)) {
      Value word;
      std::tie(word, carried) = addWithCarry(uncarried, carried);
      Value number = b.add(first, i);
      // The last word is cut to the type.
      Value spare =
          b.mul(b.resize(b.equal(number, type.getWordCount() - 1), 64), -type.getBits() & 63);
      word = b.shiftLeft(word, spare);
      word = type.getWidth().isSigned ? b.createOrFold<arith::ShRSIOp>(word, spare)
                                      : b.shiftRight(word, spare);
      b.when(b.less(number, type.getWordCount()),
             [&] { output.write(output.locate(index), number, word); });
    }
  }

  IntegerBuilder &b;
  Task task;
  Bindings &bindings;
  Operation *op;
  IntType input;
  int64_t radix;
  Memory source;
  Value thread;
  /// The index of the long integer that this block works on.
  Values index;
  int64_t sharedBytes = 0;
};

} // namespace

int64_t blocksOfCarries(Task task) {
  IntType type = intOf(task.value);
  if (task.value.getDefiningOp<LookaheadOp>())
    return type.getSize();
  return type.getSize() * llvm::divideCeilSigned(type.getWordCount(), CarryOp::kSpanWords);
}

int64_t emitCarries(IntegerBuilder &b, Task task, Bindings &bindings) {
  return CarryEmitter(b, task, bindings).run();
}

} // namespace ringsmith::wide
