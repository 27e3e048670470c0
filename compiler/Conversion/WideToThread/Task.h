// A task is what some blocks of a launch do: a routine, or one operand of the concat that ends it.
#ifndef RINGSMITH_COMPILER_CONVERSION_WIDETOTHREAD_TASK_H
#define RINGSMITH_COMPILER_CONVERSION_WIDETOTHREAD_TASK_H

#include "compiler/Conversion/WideToThread/Grid.h"
#include "compiler/Conversion/WideToThread/Memory.h"
#include "compiler/Target/Settings.h"

namespace ringsmith::wide {

struct Task {
  tile::CallOp call;
  /// The array that the task's threads compute.
  mlir::Value value;
  /// Where `value` starts in the routine's result, on the axis of the concat.
  int64_t first = 0;

  mlir::Value getResult() { return call.getBody()->getTerminator()->getOperand(0); }

  Memory output(Bindings &bindings) {
    return bindings.ofView(call.getOutput(), getResult().getType());
  }

  /// The memory of an argument of the routine, or of a constant.
  Memory memoryOf(mlir::Value array, Bindings &bindings) {
    if (auto constant = array.getDefiningOp<ConstantOp>())
      return bindings.ofConstant(constant);
    unsigned number = mlir::cast<mlir::BlockArgument>(array).getArgNumber();
    return bindings.ofView(call.getInputs()[number], array.getType());
  }
};

/// The blocks and the code of a task in which each thread computes one integer.
int64_t blocksOfIntegers(Task task, const Settings &settings);
void emitIntegers(IntegerBuilder &b, Task task, Bindings &bindings, const Settings &settings);

/// The blocks and the code of a wide.carry or a wide.lookahead, in which each block takes one span
/// of words. `emitCarries` returns the bytes of shared memory that a block needs.
int64_t blocksOfCarries(Task task);
int64_t emitCarries(IntegerBuilder &b, Task task, Bindings &bindings);

} // namespace ringsmith::wide

#endif
