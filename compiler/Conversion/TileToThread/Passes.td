include "compiler/Support/Pass.td"

def Distribute : WholeProgramPass<"tile-distribute", "BuffersPlanned"> {
  let summary = "Emit the code of one thread";
  let description = [{
    Turns bodies into kernels, and launches into dispatches. It also emits the kernels that fill the
    twiddle tables.

    A kernel holds a group of bodies, each once for every class of moduli that it meets, and a block
    finds its own code from its job. Words are still without bounds afterwards: what crosses an
    exchange, a loop or a buffer names a channel for the analysis of bounds.

    A program that is called becomes dispatches once. Each call is a copy of those, with the call's
    buffers in place of the callee's, so the plan is flat and the runtime knows no calls.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
                           "::ringsmith::modarith::ModArithDialect",
                           "::ringsmith::thread::ThreadDialect"];
}
