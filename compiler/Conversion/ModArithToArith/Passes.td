include "compiler/Support/Pass.td"

def LowerArithmetic : ModulePass<"modarith-lower"> {
  let summary = "Expand modular operations";
  let description = [{
    Replaces each `modarith` operation by the machine arithmetic of its formula. With `--checked` it
    also compares every word with its bound.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::math::MathDialect",
                           "::ringsmith::thread::ThreadDialect"];
}
