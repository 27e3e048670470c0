// Replaces each modarith operation by the instructions of its formula. In checked mode it also
// compares every word with its bound.
#include "compiler/Arithmetic/Emitter.h"
#include "compiler/Passes/Passes.h"
#include "compiler/Support/Program.h"
#include "compiler/Support/Rewrite.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ringsmith::modarith;

namespace ringsmith {
namespace {

/// What every word became.
using Lowered = DenseMap<Value, Value>;

class UnsignedLowering {
public:
  UnsignedLowering(IntegerBuilder &builder, ModulusRow &modulus, const Arithmetic &rules,
                   const Lowered &lowered)
      : b(builder), m(builder, modulus, rules.width), formulas(m, rules), rules(rules),
        lowered(lowered) {}

  Value lower(Operation *op) {
    return llvm::TypeSwitch<Operation *, Value>(op)
        .Case<ImportOp, UnpackOp, ExportOp, PackOp>([&](auto) { return word(op->getOperand(1)); })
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
        .Case([&](ShiftOp shift) {
          return formulas.shift(word(shift.getInput()), shift.getAmount());
        })
        .Case([&](DotOp dot) {
          return formulas.finishDot(sumOfProducts(dot.getLhs(), dot.getRhs()), dot.getDivided());
        })
        .Case([&](CombineOp sum) {
          return formulas.reduce(rules.combiner(),
                                 sumOfProducts(sum.getIntegers(), sum.getConstants()));
        })
        .Case([&](ReduceOp sum) {
          Value high = b.shiftLeft(b.resize(word(sum.getHigh()), 2 * rules.width), rules.width);
          return formulas.reduce(rules.combiner(),
                                 b.bitOr(high, b.resize(word(sum.getLow()), 2 * rules.width)));
        })
        .Case([&](CorrectOp fix) {
          return formulas.correct(word(fix.getInput()), fix.getMultiple());
        });
  }

  /// 256 x < 256 bound q, in double width.
  Value isWithin(Value x, Bound bound) {
    constexpr unsigned kScale = 256;
    return b.less(
        m.multiplyWide(x, m.constant(kScale)),
        m.multiplyWide(m.parameter(Parameter::Modulus), m.constant(uint64_t(bound * kScale))));
  }

private:
  Value word(Value value) { return b.resize(lowered.lookup_or(value, value), rules.width); }

  Value sumOfProducts(ValueRange lhs, ValueRange rhs) {
    Value sum;
    for (auto [x, y] : llvm::zip(lhs, rhs)) {
      Value first = word(x);
      Value product = m.multiplyWide(first, word(y));
      sum = sum ? m.addWide(sum, product) : product;
    }
    return sum;
  }

  IntegerBuilder &b;
  WordEmitter m;
  UnsignedFormulas<WordEmitter> formulas;
  Arithmetic rules;
  const Lowered &lowered;
};

class FloatLowering {
public:
  FloatLowering(IntegerBuilder &builder, ModulusRow &modulus, const Arithmetic &rules,
                const Lowered &lowered)
      : b(builder), modulus(modulus), m(builder, modulus), formulas(m, rules), lowered(lowered) {}

  Value lower(Operation *op) {
    auto word = [&](unsigned operand) { return lowered.lookup(op->getOperand(operand)); };
    return llvm::TypeSwitch<Operation *, Value>(op)
        .Case([&](ImportOp from) { return m.fromInteger(from.getInteger()); })
        .Case([&](ExportOp) {
          Value x = m.toInteger(word(1));
          Value wrapped = b.add(x, modulus.parameter(Parameter::Modulus, 64));
          return b.select(b.isNegative(x), wrapped, x);
        })
        .Case([&](UnpackOp unpack) { return b.asReal(unpack.getBits()); })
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
        .Case([&](CorrectOp) { return formulas.fold(word(1)); });
  }

  Value isWithin(Value x, Bound bound) {
    Value magnitude = math::AbsFOp::create(b, x);
    Value limit = m.mul(m.real(bound), m.modulus());
    return arith::CmpFOp::create(b, arith::CmpFPredicate::OLE, magnitude, limit);
  }

private:
  IntegerBuilder &b;
  ModulusRow &modulus;
  RealEmitter m;
  FloatFormulas<RealEmitter> formulas;
  const Lowered &lowered;
};

class ModuleLowering {
public:
  ModuleLowering(ArrayRef<uint64_t> moduli, bool checked) : moduli(moduli), checked(checked) {}

  void lower(Operation *op) {
    if (auto modulus = dyn_cast<ModulusOp>(op))
      rows[op->getResult(0)] = std::make_unique<ModulusRow>(op, modulus.getRow(), moduli);
    else if (!isa<ChannelOp>(op))
      rulesOf(op).isFloat() ? lowerBy<FloatLowering>(op) : lowerBy<UnsignedLowering>(op);
  }

  /// One check at the end of each block keeps the code straight.
  void emitChecks() {
    for (auto [block, holds] : conditions) {
      OpBuilder b(block->getTerminator());
      tile::CheckOp::create(b, holds.getLoc(), holds);
    }
  }

private:
  template <typename Lowering>
  void lowerBy(Operation *op) {
    IntegerBuilder b(op->getLoc(), op);
    Lowering lowering(b, *rows[op->getOperand(0)], rulesOf(op), lowered);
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
    if (checked) {
      Value &holds = conditions[op->getBlock()];
      Value within = lowering.isWithin(value, boundOf(result));
      holds = holds ? b.bitAnd(holds, within) : within;
    }
  }

  ArrayRef<uint64_t> moduli;
  bool checked;
  DenseMap<Value, std::unique_ptr<ModulusRow>> rows;
  Lowered lowered;
  llvm::MapVector<Block *, Value> conditions;
};

} // namespace

LogicalResult lowerArithmetic(ModuleOp module, const Settings &settings) {
  SmallVector<Operation *> operations;
  module.walk([&](Operation *op) {
    if (isa_and_nonnull<ModArithDialect>(op->getDialect()))
      operations.push_back(op);
  });
  auto moduli = cast<DenseI64ArrayAttr>(module->removeAttr(kModuliAttribute));
  ModuleLowering lowering(asWords(moduli), settings.checked);
  for (Operation *op : operations)
    lowering.lower(op);
  lowering.emitChecks();
  for (Operation *op : llvm::reverse(operations))
    op->erase();
  simplify(module);
  return success();
}

} // namespace ringsmith
