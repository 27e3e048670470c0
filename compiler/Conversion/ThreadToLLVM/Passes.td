include "compiler/Support/Pass.td"

def LowerToLLVM : ModulePass<"tile-lower-to-llvm"> {
  let summary = "Lower kernels to the LLVM dialect";
  let description = [{
    Lowers the kernels for a GPU, a CPU or the emulator, and drops the plan, which is not code.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
                           "::mlir::cf::ControlFlowDialect", "::mlir::LLVM::LLVMDialect"];
}
