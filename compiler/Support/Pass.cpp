#include "compiler/Support/Pass.h"

using namespace mlir;

namespace ringsmith {

/// The pass that brings a program to each state of Progress, and then the one that ends it.
constexpr std::array<StringRef, 6> kProducers = {
    "tile-split-transforms", "tile-select-arithmetic", "tile-fuse",
    "tile-assign-layouts",   "tile-plan-buffers",      "tile-distribute"};

void ModulePass::runOnOperation() {
  if (failed(run(getOperation())))
    signalPassFailure();
}

LogicalResult ModulePass::mustFollow(StringRef pass) {
  return emitError(getOperation().getLoc()) << getArgument() << " must run after " << pass;
}

LogicalResult ModulePass::mustPrecede(StringRef pass) {
  InFlightDiagnostic error = emitError(getOperation().getLoc()) << getArgument();
  return pass == getArgument() ? error << " has already run" : error << " must run before " << pass;
}

LogicalResult SourcePass::run(ModuleOp module) {
  auto main = findIn<func::FuncOp>(module);
  if (!main && (findIn<tile::ProgramOp>(module) || findIn<thread::PlanOp>(module)))
    return mustPrecede(kProducers.front());
  if (!main || !llvm::hasSingleElement(*module.getBody()) || !main.getBody().hasOneBlock())
    return emitError(module.getLoc()) << "a program is one func.func with one block";
  if (main.getNumResults() == 0)
    return emitError(main.getLoc()) << "a program must return something";
  return runOnFunction(main);
}

LogicalResult SourcePass::requireRoutines(func::FuncOp main) {
  if (!llvm::all_of(main.getArgumentTypes(), llvm::IsaPred<poly::OperandType>))
    return mustFollow("poly-check-program");
  for (Operation &op : main.front().without_terminator())
    if (!isa_and_nonnull<poly::PolyDialect>(op.getDialect()) &&
        !isa<poly::RoutineOp, poly::ConversionOp>(op))
      return emitError(op.getLoc())
             << getArgument() << " must run after " << op.getName() << " has joined a routine";
  return success();
}

LogicalResult AnyProgramPass::run(ModuleOp module) {
  auto program = findIn<tile::ProgramOp>(module);
  if (!program)
    return findIn<thread::PlanOp>(module) ? mustPrecede(kProducers.back())
                                          : mustFollow(kProducers[unsigned(expected)]);
  Progress progress = progressOf(program);
  // A program of routines alone has no body that could lack its layouts.
  if (expected == Progress::Fused && module.getOps<tile::BodyOp>().empty() &&
      progress == Progress::LayoutsAssigned)
    progress = expected;
  if (progress < expected)
    return mustFollow(kProducers[unsigned(expected)]);
  if (progress > expected)
    return mustPrecede(kProducers[unsigned(expected) + 1]);
  return runOnProgram(program);
}

} // namespace ringsmith
