// A job is what some blocks of a launch do: a routine, or one operand of the concat that ends it.
#ifndef RINGSMITH_COMPILER_WIDE_JOB_H
#define RINGSMITH_COMPILER_WIDE_JOB_H

#include "compiler/Wide/Memory.h"

namespace ringsmith::wide {

constexpr int64_t kThreadsOfJob = 128;

struct Job {
  CallOp call;
  /// What the threads compute.
  mlir::Value value;
  /// Where that starts in the routine's result, on the axis of the concat.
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

/// The index in a shape that has this number, in row-major order.
inline Values unravel(IntegerBuilder &b, mlir::Value number, llvm::ArrayRef<int64_t> shape) {
  Values index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (llvm::product_of(shape.take_front(axis)) == 1) {
      index[axis] = shape[axis] == 1 ? b.number(0) : std::exchange(number, b.number(0));
      continue;
    }
    mlir::Value outer = b.createOrFold<mlir::arith::DivUIOp>(number, b.number(shape[axis]));
    index[axis] = b.sub(number, b.mul(outer, shape[axis]));
    number = outer;
  }
  return index;
}

/// A thread for each integer.
int64_t blocksOfIntegers(Job job);
void emitIntegers(IntegerBuilder &b, Job job, Bindings &bindings, bool isGpu);

/// A block for each span of a wide.carry or a wide.survey. Returns its shared memory, in bytes.
int64_t blocksOfCarries(Job job);
int64_t emitCarries(IntegerBuilder &b, Job job, Bindings &bindings);

} // namespace ringsmith::wide

#endif
