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

FailureOr<SmallVector<func::FuncOp>> ModulePass::sourceFunctions() {
  ModuleOp module = getOperation();
  auto functions = llvm::to_vector(module.getOps<func::FuncOp>());
  if (functions.empty() && (findIn<tile::ProgramOp>(module) || findIn<thread::PlanOp>(module)))
    return mustPrecede(kProducers.front());
  size_t entries = llvm::count_if(functions, [](func::FuncOp each) { return !each.isPrivate(); });
  if (functions.size() != module.getBody()->getOperations().size() ||
      (functions.size() != 1 && entries != 1) ||
      !llvm::all_of(functions, [](func::FuncOp each) { return each.getBody().hasOneBlock(); }))
    return emitError(module.getLoc()) << "a program is one func.func with one block, and any "
                                         "private functions of one block that it calls";
  for (func::FuncOp function : functions)
    if (function.getNumResults() == 0)
      return emitError(function.getLoc()) << "a program must return something";
  return functions;
}

LogicalResult ModulePass::requireRoutines(func::FuncOp function) {
  if (!llvm::all_of(function.getArgumentTypes(), llvm::IsaPred<poly::OperandType>))
    return mustFollow("poly-check-program");
  for (Operation &op : function.front().without_terminator())
    if (!isa_and_nonnull<poly::PolyDialect>(op.getDialect()) &&
        !isa<poly::RoutineOp, poly::ConversionOp>(op))
      return emitError(op.getLoc())
             << getArgument() << " must run after " << op.getName() << " has joined a routine";
  return success();
}

LogicalResult SourcePass::run(ModuleOp /*module*/) {
  std::optional<SmallVector<func::FuncOp>> functions = sourceFunctions();
  return success(functions && llvm::all_of(*functions, [&](func::FuncOp function) {
                   return succeeded(runOnFunction(function));
                 }));
}

LogicalResult AnyProgramPass::run(ModuleOp module) {
  auto programs = llvm::to_vector(module.getOps<tile::ProgramOp>());
  if (programs.empty())
    return findIn<thread::PlanOp>(module) ? mustPrecede(kProducers.back())
                                          : mustFollow(kProducers[unsigned(expected)]);
  for (tile::ProgramOp program : programs) {
    Progress progress = progressOf(program);
    // A program of routines alone has no body that could lack its layouts.
    if (expected == Progress::Fused && module.getOps<tile::BodyOp>().empty() &&
        progress == Progress::LayoutsAssigned)
      progress = expected;
    if (progress < expected)
      return mustFollow(kProducers[unsigned(expected)]);
    if (progress > expected)
      return mustPrecede(kProducers[unsigned(expected) + 1]);
  }
  for (tile::ProgramOp program : ArrayRef(programs).take_back(runsOnce ? 1 : programs.size()))
    if (failed(runOnProgram(program)))
      return failure();
  return success();
}

} // namespace ringsmith
