// A builder for unsigned integer code, which folds as it goes.
#ifndef RINGSMITH_COMPILER_SUPPORT_INTEGERS_H
#define RINGSMITH_COMPILER_SUPPORT_INTEGERS_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

namespace ringsmith {

class IntegerBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  /// A second operand: a value, or a number of the first operand's type.
  struct Operand {
    template <std::convertible_to<mlir::Value> V>
    Operand(V value) : value(value) {} // NOLINT(*-explicit-*)
    template <std::integral N>
    Operand(N number) : number(number) {} // NOLINT(*-explicit-*)

    mlir::Value value;
    uint64_t number = 0;
  };

  mlir::Value number(uint64_t value, unsigned width = 32);
  /// Truncates, or extends with zeros.
  mlir::Value resize(mlir::Value x, unsigned width);
  mlir::Value asReal(mlir::Value bits);
  mlir::Value asBits(mlir::Value real);

  mlir::Value add(mlir::Value x, Operand y);
  mlir::Value sub(mlir::Value x, Operand y);
  mlir::Value mul(mlir::Value x, Operand y);
  mlir::Value bitAnd(mlir::Value x, Operand y);
  mlir::Value bitOr(mlir::Value x, Operand y);
  mlir::Value shiftLeft(mlir::Value x, Operand y);
  mlir::Value shiftRight(mlir::Value x, Operand y);
  mlir::Value min(mlir::Value x, Operand y);
  mlir::Value less(mlir::Value x, Operand y);
  mlir::Value equal(mlir::Value x, Operand y);
  mlir::Value isNegative(mlir::Value x);
  mlir::Value select(mlir::Value condition, mlir::Value x, Operand y);

  /// The sum of weights[i] over the bits i that are set in x, which has no other bits.
  mlir::Value spread(mlir::Value x, llvm::ArrayRef<int64_t> weights);
  /// An entry of a table in constant memory.
  mlir::Value lookUp(mlir::Value index, llvm::ArrayRef<uint64_t> table, unsigned width = 32);

  /// Emits `body` under a condition.
  void when(mlir::Value condition, llvm::function_ref<void()> body);
  /// Emits `body` for 0, step, 2 step and so on below `end`. It takes and gives the carried values.
  using LoopBody =
      llvm::function_ref<llvm::SmallVector<mlir::Value>(mlir::Value, mlir::ValueRange)>;
  mlir::ValueRange loop(mlir::Value end, unsigned step, mlir::ValueRange initial, LoopBody body);

private:
  mlir::Value valueOf(Operand operand, mlir::Value like);
};

} // namespace ringsmith

#endif
