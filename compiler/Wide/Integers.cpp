// Emits a routine in which each thread computes one integer, from its result back to what it reads.
#include "compiler/Wide/Job.h"
#include "compiler/Wide/Lift.h"
#include "dialects/Support/NumberTheory.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace ringsmith::wide {
namespace {

/// The array over which a job's threads are spread.
IntType domainOf(Job job) {
  auto limbs = job.value.getDefiningOp<ToLimbsOp>();
  return intOf(limbs ? limbs.getInput() : job.value);
}

/// Whether a block takes adjacent coefficients of one polynomial. Otherwise it takes several.
bool isTiled(IntType domain) { return domain.getLength() >= kThreadsOfJob / 2; }

/// How many low bits of each value the result depends on.
DenseMap<Value, int64_t> demandedBits(Block &block) {
  DenseMap<Value, int64_t> demands;
  for (Operation &op : llvm::reverse(block)) {
    int64_t bits = IntType::kMaxBits;
    if (op.getNumResults() == 1 && isInt(op.getResult(0))) {
      int64_t own = intOf(op.getResult(0)).getBits();
      int64_t wanted = demands.lookup(op.getResult(0));
      if (wanted < own || isa<WrapOp>(op))
        bits = std::min(wanted, own);
    }
    if (isa<ShlOp, ShrOp>(op))
      bits = std::max<int64_t>(bits + integerOf(&op, "amount") * (isa<ShrOp>(op) ? 1 : -1), 1);
    for (Value operand : op.getOperands())
      demands[operand] = std::max(demands[operand], bits);
  }
  return demands;
}

/// The widest digits with which no sum of products has to carry before its end.
unsigned chooseRadix(Block &block) {
  constexpr int64_t kLeastRadix = 20;
  int64_t terms = 1;
  for (Operation &op : block) {
    if (auto lift = dyn_cast<LiftOp>(op))
      terms = std::max<int64_t>(terms, 3 * lift.getInput().getType().getLimbCount());
    if (!isa<MulOp>(op))
      continue;
    int64_t bits = std::min(intOf(op.getOperand(0)).getBits(), intOf(op.getOperand(1)).getBits());
    int64_t digits = llvm::PowerOf2Ceil(llvm::divideCeil(bits, kLeastRadix));
    auto sum = dyn_cast<SumOp>(*op.user_begin());
    terms =
        std::max(terms, digits * (sum ? sum.getInput().getType().getShape()[sum.getAxis()] : 1));
  }
  return std::clamp<int64_t>((NumberBuilder::kColumnBits - llvm::Log2_64_Ceil(terms)) / 2,
                             kLeastRadix, NumberBuilder::kMaxRadix);
}

/// An index, and the values that have been computed at it.
struct Point {
  Values index;
  DenseMap<Value, Number> known = DenseMap<Value, Number>();
};

class IntegerEmitter {
public:
  IntegerEmitter(IntegerBuilder &builder, Job job, Bindings &bindings)
      : b(builder), job(job), bindings(bindings), numbers(b, chooseRadix(*job.call.getBody())),
        demands(demandedBits(*job.call.getBody())) {}

  /// Surplus threads repeat the last integer. A CPU lets them store it too, which keeps its code
  /// free of conditions.
  void run(bool isGpu) {
    IntType domain = domainOf(job);
    Value block = tile::BlockIdOp::create(b, 0);
    int64_t count = isTiled(domain) ? domain.getLength() : domain.getSize();
    Point point;
    if (isTiled(domain)) {
      SmallVector<int64_t> grid(domain.getShape());
      tiles = grid.back() = llvm::divideCeilSigned(count, kThreadsOfJob);
      point.index = unravel(b, block, grid);
      tile = block = point.index.back();
    }
    Value number = b.add(b.mul(block, kThreadsOfJob), tile::ThreadIdOp::create(b));
    bool hasSurplus = count % kThreadsOfJob != 0;
    Value clamped = hasSurplus ? b.min(number, count - 1) : number;
    if (isTiled(domain))
      tiledIndex = point.index.back() = clamped;
    else
      point.index = unravel(b, clamped, domain.getShape());

    Memory output = job.output(bindings);
    auto limbs = job.value.getDefiningOp<ToLimbsOp>();
    Values words = numbers.piecesOf(evaluate(limbs ? limbs.getInput() : job.value, point),
                                    limbs ? limbs.getRadix() : 64, output.getWordCount());
    if (auto concat = job.getResult().getDefiningOp<ConcatOp>())
      point.index[concat.getAxis()] = b.add(point.index[concat.getAxis()], job.first);
    auto store = [&] {
      Value integer = output.locate(point.index);
      for (auto [position, word] : llvm::enumerate(words))
        output.write(integer, int64_t(position), word);
    };
    hasSurplus &&isGpu ? b.when(b.less(number, count), store) : store();
  }

private:
  /// The width in which a value is computed.
  Width neededOf(Value value) const {
    int64_t bits = demands.lookup(value);
    return bits < intOf(value).getBits() ? Width{bits, false} : widthOf(value);
  }

  Number evaluate(Value value, Point &point) {
    if (auto found = point.known.find(value); found != point.known.end())
      return found->second;
    Operation *op = value.getDefiningOp();
    Number number = op ? compute(op, point) : load(value, point);
    return point.known[value] = number;
  }

  Number evaluateAt(Value value, Values index) {
    Point point{std::move(index)};
    return evaluate(value, point);
  }

  Number load(Value array, const Point &point) {
    Memory memory = job.memoryOf(array, bindings);
    Value integer = memory.locate(point.index);
    Values words;
    for (int64_t word = 0; word * 64 < neededOf(array).bits(); ++word)
      words.push_back(memory.read(integer, word));
    return numbers.regroup(words, 64, widthOf(array).isSigned, 0, neededOf(array));
  }

  Number compute(Operation *op, Point &point) {
    Width width = neededOf(op->getResult(0));
    auto operand = [&](unsigned number) { return evaluate(op->getOperand(number), point); };
    return llvm::TypeSwitch<Operation *, Number>(op)
        .Case([&](ConstantOp constant) {
          return constant.getType().getSize() == 1
                     ? numbers.constant(asWords(constant.getWords()), constant.getType().getWidth())
                     : load(constant, point);
        })
        .Case<AddOp, SubOp>([&](auto) {
          Number x = operand(0);
          return numbers.add(x, operand(1), width, isa<SubOp>(op));
        })
        .Case([&](MulOp) {
          Number x = operand(0);
          return numbers.multiply(x, operand(1), width);
        })
        .Case([&](ShlOp by) { return numbers.shift(operand(0), -int64_t(by.getAmount()), width); })
        .Case([&](ShrOp by) { return numbers.shift(operand(0), int64_t(by.getAmount()), width); })
        .Case([&](WrapOp) { return numbers.shift(operand(0), 0, width); })
        .Case<ViewOp, SumOp, FilterOp, AutomorphismOp, DigitsOp, LiftOp>(
            [&](auto each) { return emit(each, point.index, width); });
  }

  /// x at an index, or 0 if that is outside x on one of the axes in doubt.
  Number evaluatePadded(Value x, Values index, function_ref<bool(unsigned)> inDoubt) {
    Value inside;
    for (auto [axis, at, extent] : llvm::enumerate(index, intOf(x).getShape())) {
      if (!inDoubt(axis))
        continue;
      inside = inside ? b.bitAnd(inside, b.less(at, extent)) : b.less(at, extent);
      at = b.min(at, extent - 1);
    }
    Number number = evaluateAt(x, index);
    return inside ? numbers.keepIf(inside, number) : number;
  }

  Number emit(ViewOp view, const Values &index, Width) {
    Values source;
    for (auto [axis, offset] : llvm::enumerate(view.getOffsets())) {
      Value at = b.number(offset);
      for (auto [step, own] : llvm::zip(view.getRow(axis), index))
        at = b.add(b.mul(own, step), at);
      source.push_back(at);
    }
    return evaluatePadded(view.getInput(), source,
                          [&](unsigned axis) { return view.leaves(axis); });
  }

  Number emit(SumOp sum, const Values &index, Width width) {
    int64_t extent = sum.getInput().getType().getShape()[sum.getAxis()];
    auto term = [&](Value at) {
      Values source = index;
      source.insert(source.begin() + sum.getAxis(), at);
      return evaluateAt(sum.getInput(), source);
    };
    return extent == 1 ? term(b.number(0))
                       : numbers.sum({.width = width}, b.number(extent), extent, term);
  }

  /// A block that takes adjacent coefficients passes over the taps that miss them all.
  Number emit(FilterOp filter, const Values &index, Width width) {
    ArrayRef<int64_t> taps = filter.getTaps();
    Value first = b.number(0);
    Value count = b.number(taps.size());
    if (index.back() == tiledIndex) {
      Words firsts;
      Words counts;
      for (int64_t start = 0; start < tiles * kThreadsOfJob; start += kThreadsOfJob) {
        const int64_t *begin = llvm::upper_bound(taps, -start - kThreadsOfJob);
        firsts.push_back(begin - taps.begin());
        counts.push_back(llvm::lower_bound(taps, filter.getInput().getType().getLength() - start) -
                         begin);
      }
      first = b.lookUp(tile, firsts);
      count = b.lookUp(tile, counts);
    }
    auto lookUp = [&](Value i, ArrayRef<int64_t> table) {
      return b.lookUp(b.add(first, i), llvm::map_to_vector(table, [](int64_t entry) -> uint64_t {
                        return uint32_t(entry);
                      }));
    };
    return numbers.sum({.width = width}, count, int64_t(taps.size()), [&](Value i) {
      Values source = index;
      source.back() = b.add(source.back(), lookUp(i, taps));
      Number x = evaluatePadded(filter.getInput(), source,
                                [&](unsigned axis) { return axis + 1 == index.size(); });
      return numbers.scale(x, b.resize(lookUp(i, filter.getWeights()), 64),
                           llvm::Log2_64(FilterOp::kMaxWeight), width);
    });
  }

  /// Coefficient i goes to i g, and X^N = -1.
  Number emit(AutomorphismOp map, Values index, Width width) {
    int64_t n = map.getType().getLength();
    Value exponent = b.mul(index.back(), inverseMod(map.getElement(), 2 * n));
    index.back() = b.bitAnd(exponent, n - 1);
    Value wraps = b.resize(b.bitAnd(b.shiftRight(exponent, llvm::Log2_64(n)), 1), 64);
    return numbers.scale(evaluateAt(map.getInput(), index),
                         b.sub(b.number(1, 64), b.add(wraps, wraps)), 0, width);
  }

  Number emit(DigitsOp digits, const Values &index, Width width) {
    Memory memory = job.memoryOf(digits.getInput(), bindings);
    Value integer = memory.locate(ArrayRef(index).drop_back());
    auto offset = int64_t(digits.getOffset());
    auto radix = int64_t(digits.getRadix());
    int64_t count = digits.getType().getLength();
    Value isLast = b.sub(b.number(0, 64), b.resize(b.equal(index.back(), count - 1), 64));
    Values words;
    for (int64_t bit = 0; bit < width.bits(); bit += 64) {
      Value field = memory.readField(integer, b.add(b.mul(index.back(), radix), offset + bit),
                                     count == 1 ? offset : std::gcd(offset, radix));
      auto own = llvm::maskTrailingOnes<uint64_t>(std::clamp<int64_t>(radix - bit, 0, 64));
      words.push_back(b.bitAnd(field, b.bitOr(isLast, own)));
    }
    return numbers.regroup(words, 64, false, 0, width);
  }

  Number emit(LiftOp lift, const Values &index, Width width) {
    Memory limbs = job.memoryOf(lift.getInput(), bindings);
    Value coefficient = limbs.locate(index);
    if (limbs.getWordCount() == 1 && !widthOf(lift).isSigned)
      return numbers.regroup(limbs.read(coefficient, 0), 64, false, 0, width);
    return emitLift(b, numbers, bindings, lift.getInput().getType().getRing().getModuli(), limbs,
                    coefficient, width);
  }

  IntegerBuilder &b;
  Job job;
  Bindings &bindings;
  NumberBuilder numbers;
  DenseMap<Value, int64_t> demands;
  /// In a tiled job: the blocks of a polynomial, this block among them, and the thread's
  /// coefficient.
  int64_t tiles = 0;
  Value tile, tiledIndex;
};

} // namespace

int64_t blocksOfIntegers(Job job) {
  IntType domain = domainOf(job);
  int64_t count = isTiled(domain) ? domain.getLength() : domain.getSize();
  return domain.getSize() / count * llvm::divideCeilSigned(count, kThreadsOfJob);
}

void emitIntegers(IntegerBuilder &b, Job job, Bindings &bindings, bool isGpu) {
  IntegerEmitter(b, job, bindings).run(isGpu);
}

} // namespace ringsmith::wide
