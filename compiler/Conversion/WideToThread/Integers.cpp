// Emits a routine in which each thread computes one integer, from its result back to what it reads.
#include "compiler/Conversion/WideToThread/Lift.h"
#include "compiler/Conversion/WideToThread/Task.h"
#include "dialects/Support/NumberTheory.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace ringsmith::wide {
namespace {

Grid gridOf(Task task, const Settings &settings) {
  auto limbs = task.value.getDefiningOp<ToLimbsOp>();
  return {intOf(limbs ? limbs.getInput() : task.value), settings.vectorLanes()};
}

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
      bits = std::max<int64_t>(
          bits + op.getAttrOfType<IntegerAttr>("amount").getInt() * (isa<ShrOp>(op) ? 1 : -1), 1);
    for (Value operand : op.getOperands())
      demands[operand] = std::max(demands[operand], bits);
  }
  return demands;
}

/// The widest digits with which no sum of products has to carry before its end: a column takes 2
/// radix + log2(terms) bits. In a wide.lift, each limb gives a column about three terms.
/// `kLeastRadix` leaves room for 2^22 terms, and a longer sum carries on the way.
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

/// Whether a view takes coefficient j of one polynomial as its coefficient j.
bool keepsCoefficients(ViewOp view) {
  size_t rank = view.getOffsets().size();
  if (rank == 0 || view.getOffsets().back() != 0 || view.leaves(rank - 1))
    return false;
  ArrayRef<int64_t> last = view.getRow(rank - 1);
  return last.back() == 1 && size_t(llvm::count(last, 0)) + 1 == last.size() &&
         llvm::all_of(llvm::seq(rank - 1),
                      [&](size_t axis) { return view.getRow(axis).back() == 0; });
}

/// An index, and the values that have been computed at it.
struct Point {
  Values index;
  /// Whether the index is the thread's own coefficient in its block's tile, so that the block's
  /// threads read adjacent coefficients of one polynomial.
  bool isAtTile = false;
  DenseMap<Value, Number> known = DenseMap<Value, Number>();
};

class IntegerEmitter {
public:
  IntegerEmitter(IntegerBuilder &builder, Task task, Bindings &bindings, const Settings &settings)
      : b(builder), task(task), bindings(bindings), settings(settings),
        numbers(b, chooseRadix(*task.call.getBody())), demands(demandedBits(*task.call.getBody())),
        grid(gridOf(task, settings)), position(grid.emit(b)) {}

  void run() {
    Point point{position.index, grid.isTiled()};
    Memory output = task.output(bindings);
    auto limbs = task.value.getDefiningOp<ToLimbsOp>();
    Values words = numbers.piecesOf(evaluate(limbs ? limbs.getInput() : task.value, point),
                                    limbs ? limbs.getRadix() : 64, output.getWordCount());
    if (auto concat = task.getResult().getDefiningOp<ConcatOp>())
      point.index[concat.getAxis()] = b.add(point.index[concat.getAxis()], task.first);
    auto store = [&] {
      Value integer = output.locate(point.index);
      for (auto [number, word] : llvm::enumerate(words))
        output.write(integer, int64_t(number), word);
    };
    // On a CPU a repeated integer is stored again, which keeps the code free of conditions.
    position.isFirst &&settings.device.isGpu() ? b.when(position.isFirst, store) : store();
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

  Number evaluateAt(Value value, Values index, bool isAtTile = false) {
    Point point{std::move(index), isAtTile};
    return evaluate(value, point);
  }

  Number load(Value array, const Point &point) {
    Memory memory = task.memoryOf(array, bindings);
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
            [&](auto each) { return emit(each, point, width); });
  }

  /// x at an index, or 0 if the index is outside x. Only the axes that are `inDoubt` are tested.
  Number evaluatePadded(Value x, Values index, function_ref<bool(unsigned)> inDoubt,
                        bool isAtTile = false) {
    Value inside;
    for (auto [axis, at, extent] : llvm::enumerate(index, intOf(x).getShape())) {
      if (!inDoubt(axis))
        continue;
      inside = inside ? b.bitAnd(inside, b.less(at, extent)) : b.less(at, extent);
      at = b.min(at, extent - 1);
    }
    Number number = evaluateAt(x, index, isAtTile);
    return inside ? numbers.keepIf(inside, number) : number;
  }

  Number emit(ViewOp view, const Point &point, Width) {
    Values source;
    for (auto [axis, offset] : llvm::enumerate(view.getOffsets())) {
      Value at = b.number(offset);
      for (auto [step, own] : llvm::zip(view.getRow(axis), point.index))
        at = b.add(b.mul(own, step), at);
      source.push_back(at);
    }
    return evaluatePadded(
        view.getInput(), source, [&](unsigned axis) { return view.leaves(axis); },
        point.isAtTile && keepsCoefficients(view));
  }

  Number emit(SumOp sum, const Point &point, Width width) {
    int64_t extent = sum.getInput().getType().getShape()[sum.getAxis()];
    auto term = [&](Value at) {
      Values source = point.index;
      source.insert(source.begin() + sum.getAxis(), at);
      return evaluateAt(sum.getInput(), source,
                        point.isAtTile && sum.getAxis() < point.index.size());
    };
    return extent == 1 ? term(b.number(0))
                       : numbers.sum({.width = width}, b.number(extent), extent, term);
  }

  /// A block that takes adjacent coefficients skips the taps that lie outside the operand for all
  /// of them.
  Number emit(FilterOp filter, const Point &point, Width width) {
    const Values &index = point.index;
    // The two tables have an entry for each tile, and share 64 KiB of constant memory with all
    // others. The limit is an estimate that keeps them within an eighth of it.
    constexpr int64_t kMostTiles = 512;
    ArrayRef<int64_t> taps = filter.getTaps();
    Value first = b.number(0);
    Value count = b.number(taps.size());
    if (point.isAtTile && grid.getTiles() <= kMostTiles) {
      Words firsts;
      Words counts;
      for (int64_t tile = 0; tile < grid.getTiles(); ++tile) {
        const int64_t *begin = llvm::upper_bound(taps, -(tile + 1) * kBlockThreads);
        const int64_t *end =
            llvm::lower_bound(taps, filter.getInput().getType().getLength() - grid.firstOf(tile));
        firsts.push_back(begin - taps.begin());
        counts.push_back(end - begin);
      }
      first = b.lookUp(position.tile, firsts);
      count = b.lookUp(position.tile, counts);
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
  Number emit(AutomorphismOp map, const Point &point, Width width) {
    Values index = point.index;
    int64_t n = map.getType().getLength();
    Value exponent = b.mul(index.back(), inverseMod(map.getElement(), 2 * n));
    index.back() = b.bitAnd(exponent, n - 1);
    Value wraps = b.resize(b.bitAnd(b.shiftRight(exponent, llvm::Log2_64(n)), 1), 64);
    return numbers.scale(evaluateAt(map.getInput(), index),
                         b.sub(b.number(1, 64), b.add(wraps, wraps)), 0, width);
  }

  Number emit(DigitsOp digits, const Point &point, Width width) {
    const Values &index = point.index;
    Memory memory = task.memoryOf(digits.getInput(), bindings);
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

  Number emit(LiftOp lift, const Point &point, Width width) {
    Memory limbs = task.memoryOf(lift.getInput(), bindings);
    Lift request{lift.getInput().getType().getRing().getModuli(), limbs, limbs.locate(point.index),
                 width};
    if (limbs.getWordCount() == 1 && !widthOf(lift).isSigned)
      return numbers.regroup(limbs.read(request.coefficient, 0), 64, false, 0, width);
    // Tensor cores read a whole tile of coefficients. The limbs are long enough for that, since N
    // is a power of two.
    if (point.isAtTile && settings.device.hasByteTensorCores() &&
        settings.schedule.mix.at(-1) != MixLowering::Words) {
      Values index = point.index;
      index.back() =
          b.add(b.mul(position.tile, kBlockThreads), b.bitAnd(thread::ThreadIdOp::create(b), ~3U));
      request.quad = limbs.locate(index);
    }
    return emitLift(b, numbers, bindings, request);
  }

  IntegerBuilder &b;
  Task task;
  Bindings &bindings;
  const Settings &settings;
  NumberBuilder numbers;
  DenseMap<Value, int64_t> demands;
  Grid grid;
  Grid::Position position;
};

} // namespace

int64_t blocksOfIntegers(Task task, const Settings &settings) {
  return gridOf(task, settings).getBlocks();
}

void emitIntegers(IntegerBuilder &b, Task task, Bindings &bindings, const Settings &settings) {
  IntegerEmitter(b, task, bindings, settings).run();
}

} // namespace ringsmith::wide
