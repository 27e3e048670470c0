// modarith-lower, which Passes.td describes.
#include "compiler/Conversion/ModArithToArith/GpuEmitters.h"
#include "compiler/Conversion/ModArithToArith/Passes.h"
#include "compiler/Conversion/ModArithToArith/VectorEmitters.h"
#include "compiler/Support/Rewrite.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ringsmith::modarith;

namespace ringsmith {
namespace {

/// What every word became.
using Lowered = DenseMap<Value, Value>;

template <typename Machine>
class UnsignedLowering {
public:
  UnsignedLowering(IntegerBuilder &builder, Machine machine, const Arithmetic &rules,
                   const Lowered &lowered)
      : b(builder), m(machine), formulas(m, rules), rules(rules), lowered(lowered) {}

  Value lower(Operation *op) {
    return llvm::TypeSwitch<Operation *, Value>(op)
        .template Case<ImportOp, UnpackOp, ExportOp, PackOp>(
            [&](auto) { return word(op->getOperand(1)); })
        .Case([&](AddOp add) { return formulas.add(word(add.getLhs()), word(add.getRhs())); })
        .Case([&](SubOp sub) {
          return formulas.subtract(word(sub.getLhs()), word(sub.getRhs()), boundOf(sub.getRhs()));
        })
        .Case([&](NegOp neg) {
          return formulas.subtract(m.constant(0), word(neg.getInput()), boundOf(neg.getInput()));
        })
        .Case([&](MulConstantOp mul) {
          return formulas.multiplyByConstant(word(mul.getInput()), word(mul.getConstant().front()),
                                             word(mul.getConstant().back()));
        })
        .Case([&](ConstantOfOp from) { return formulas.constantOf(word(from.getQuotient())); })
        .Case([&](DecodeOp from) {
          Value x = word(from.getConstant());
          return rules.isSplit() ? formulas.unsplit(x) : formulas.scaledOf(x);
        })
        .Case([&](EncodeOp to) {
          Value x = word(to.getInput());
          return rules.isSplit() ? formulas.split(x) : formulas.quotientOf(x);
        })
        .Case([&](ShiftOp shift) {
          return formulas.shift(word(shift.getInput()), shift.getAmount());
        })
        .Case([&](DotOp dot) {
          auto bounds = llvm::map_range(dot->getOperands().drop_front(), boundOf);
          auto bits = unsigned(std::ceil(std::log2(std::max(*llvm::max_element(bounds), 1.0))));
          return formulas.finishDot(sumOfProducts(dot.getLhs(), dot.getRhs(), modulusBits() + bits),
                                    dot.getDivided());
        })
        .Case([&](AccumulateOp step) {
          auto sum = m.join(word(step.getLow()), word(step.getHigh()));
          sum = m.addWideProduct(sum, word(step.getLhs()), word(step.getRhs()));
          step.getNewLow().replaceAllUsesWith(m.low(sum));
          return m.high(sum);
        })
        .Case([&](MontgomeryOp sum) {
          return formulas.reduce(Reduction::Montgomery,
                                 m.join(word(sum.getLow()), word(sum.getHigh())));
        })
        .Case([&](CombineOp sum) {
          return formulas.reduce(rules.combiner(),
                                 sumOfProducts(sum.getIntegers(), sum.getConstants(),
                                               std::max(sum.getBits(), modulusBits())));
        })
        .Case([&](ReduceOp sum) {
          if (rules.reducesByHalf(sum.getBits()))
            return formulas.reduceByHalf(word(sum.getLow()), word(sum.getHigh()));
          return formulas.reduce(rules.combiner(), m.join(word(sum.getLow()), word(sum.getHigh())));
        })
        .Case([&](CorrectOp fix) {
          return formulas.correct(word(fix.getInput()), fix.getMultiple());
        });
  }

  /// x is below bound q, which may be 2^64.
  Value isWithin(Value x, Bound bound) {
    constexpr unsigned kGrainBits = 8;
    Value q = b.resize(m.parameter(Parameter::Modulus), 128);
    Value scaled = b.mul(q, uint64_t(std::ldexp(bound, kGrainBits)));
    Value largest = b.resize(b.shiftRight(b.sub(scaled, 1), kGrainBits), 8 * rules.wordBytes());
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ule, x, largest);
  }

private:
  unsigned modulusBits() const { return std::bit_width(rules.maxModulus); }

  Value word(Value value) {
    return b.resize(lowered.lookup_or(value, value), 8 * rules.wordBytes());
  }

  auto sumOfProducts(ValueRange lhs, ValueRange rhs, unsigned bits) {
    auto words = [&](ValueRange values) {
      return llvm::map_to_vector(values, [&](Value x) { return word(x); });
    };
    SmallVector<Value> first = words(lhs);
    return m.sumOfProducts(first, words(rhs), bits);
  }

  IntegerBuilder &b;
  Machine m;
  UnsignedFormulas<Machine> formulas;
  Arithmetic rules;
  const Lowered &lowered;
};

class FloatLowering {
public:
  FloatLowering(IntegerBuilder &builder, ModulusConstants &modulus, const Arithmetic &rules,
                const Lowered &lowered, bool hasWideMin)
      : b(builder), modulus(modulus), m(builder, modulus), formulas(m, rules), lowered(lowered),
        hasWideMin(hasWideMin) {}

  Value lower(Operation *op) {
    auto word = [&](unsigned operand) { return lowered.lookup(op->getOperand(operand)); };
    return llvm::TypeSwitch<Operation *, Value>(op)
        .Case([&](ImportOp from) { return m.fromInteger(from.getInteger()); })
        .Case([&](ExportOp) {
          Value x = m.toInteger(word(1));
          Value wrapped = b.add(x, modulus.parameter(Parameter::Modulus, 64));
          return hasWideMin ? b.min(x, wrapped) : b.select(b.isNegative(x), wrapped, x);
        })
        .Case([&](UnpackOp unpack) { return b.asReal(unpack.getBits()); })
        .Case([&](DecodeOp from) { return b.asReal(from.getConstant()); })
        // The fold of a word below q errs by less than 1/2, so its result is exactly centred.
        .Case([&](EncodeOp) { return b.asBits(formulas.fold(word(1))); })
        .Case([&](PackOp) { return b.asBits(word(1)); })
        .Case([&](AddOp) { return m.add(word(1), word(2)); })
        .Case([&](SubOp) { return m.sub(word(1), word(2)); })
        .Case([&](NegOp) { return m.neg(word(1)); })
        .Case([&](MulConstantOp mul) {
          return formulas.multiply(word(1), b.asReal(mul.getConstant().front()));
        })
        .Case([&](DotOp) { return formulas.multiply(word(1), word(2)); })
        .Case([&](CombineOp sum) {
          Value x = m.fromInteger(sum.getIntegers().front());
          return formulas.multiply(x, b.asReal(sum.getConstants().front()));
        })
        .Case([&](ReduceOp sum) {
          Value large = m.fromInteger(sum.getHigh(), 32);
          return formulas.foldSum(large, m.fromInteger(sum.getLow()));
        })
        .Case([&](CorrectOp) { return formulas.fold(word(1)); });
  }

  Value isWithin(Value x, Bound bound) {
    Value magnitude = math::AbsFOp::create(b, x);
    Value limit = m.mul(m.real(bound), m.modulus());
    return arith::CmpFOp::create(b, arith::CmpFPredicate::OLE, magnitude, limit);
  }

private:
  IntegerBuilder &b;
  ModulusConstants &modulus;
  RealEmitter m;
  FloatFormulas<RealEmitter> formulas;
  const Lowered &lowered;
  bool hasWideMin;
};

class ModuleLowering {
public:
  ModuleLowering(ArrayRef<uint64_t> moduli, const Settings &settings)
      : moduli(moduli), settings(settings) {}

  void lower(Operation *op) {
    if (auto modulus = dyn_cast<ModulusOp>(op))
      constants[op->getResult(0)] =
          std::make_unique<ModulusConstants>(op, modulus.getIndex(), moduli);
    else if (!isa<ChannelOp, ModuliOp>(op))
      lowerUnder(*constants[op->getOperand(0)], op);
  }

  /// One check at the end of each block keeps the code straight.
  void emitChecks() {
    for (auto [block, holds] : conditions) {
      OpBuilder b(block->getTerminator());
      thread::CheckOp::create(b, holds.getLoc(), holds);
    }
  }

private:
  void lowerUnder(ModulusConstants &modulus, Operation *op) {
    IntegerBuilder b(op->getLoc(), op);
    Arithmetic rules = rulesOf(op);
    auto lowerOn = [&](auto machine) {
      lowerBy(b, UnsignedLowering(b, machine, rules, lowered), op);
    };
    if (rules.isFloat())
      lowerBy(b, FloatLowering(b, modulus, rules, lowered, settings.device.vectorBytes == 64), op);
    else if (rules.width == kIfmaWidth)
      lowerOn(IfmaEmitter(b, modulus));
    else if (rules.width == 64 && settings.vectorLanes() > 1)
      lowerOn(HalvesEmitter(b, modulus, settings.device));
    else if (rules.width == 32 && settings.device.isGpu())
      lowerOn(GpuWordEmitter(b, modulus));
    else if (settings.device.isGpu())
      lowerOn(GpuDoubleWordEmitter(b, modulus));
    else
      lowerOn(WordEmitter(b, modulus, rules.width));
  }

  void lowerBy(IntegerBuilder &b, auto &&lowering, Operation *op) {
    auto select = dyn_cast<SelectOp>(op);
    Value result = op->getResult(0);
    Value value = select ? b.select(select.getCondition(), lowered.lookup(select.getLhs()),
                                    lowered.lookup(select.getRhs()))
                         : lowering.lower(op);
    if (!isa<WordType>(result.getType())) {
      result.replaceAllUsesWith(b.resize(value, result.getType().getIntOrFloatBitWidth()));
      return;
    }
    lowered[result] = value;
    if (settings.checked) {
      Value &holds = conditions[op->getBlock()];
      Value within = lowering.isWithin(value, boundOf(result));
      holds = holds ? b.bitAnd(holds, within) : within;
    }
  }

  ArrayRef<uint64_t> moduli;
  const Settings &settings;
  DenseMap<Value, std::unique_ptr<ModulusConstants>> constants;
  Lowered lowered;
  llvm::MapVector<Block *, Value> conditions;
};

} // namespace

#define GEN_PASS_DEF_LOWERARITHMETIC
#include "compiler/Conversion/ModArithToArith/Passes.h.inc"

namespace {

struct LowerArithmeticPass : impl::LowerArithmeticBase<LowerArithmeticPass> {
  LogicalResult run(ModuleOp module) override {
    auto moduli = findIn<ModuliOp>(module);
    if (!moduli)
      return findIn<thread::PlanOp>(module) ? mustPrecede(getArgument())
                                            : mustFollow("tile-distribute");
    SmallVector<Operation *> operations;
    module.walk([&](Operation *op) {
      if (isa_and_nonnull<ModArithDialect>(op->getDialect()))
        operations.push_back(op);
    });
    for (Operation *op : operations)
      for (Type type : op->getResultTypes())
        if (auto word = dyn_cast<WordType>(type); word && !word.hasBound())
          return mustFollow("modarith-place-corrections");

    ModuleLowering lowering(asWords(moduli.getValues()), settings());
    for (Operation *op : operations)
      lowering.lower(op);
    lowering.emitChecks();
    for (Operation *op : llvm::reverse(operations))
      op->erase();
    simplify(module);
    return success();
  }
};

} // namespace
} // namespace ringsmith
