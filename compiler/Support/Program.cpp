#include "compiler/Support/Program.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

Progress progressOf(ProgramOp program) {
  if (!program.getOps<WorkspaceOp>().empty())
    return Progress::BuffersPlanned;
  if (program.getOps<LaunchOp>().empty())
    return program.getArithmetic() ? Progress::ArithmeticChosen : Progress::Arrays;
  bool haveLayouts = llvm::all_of(moduleOf(program).getOps<BodyOp>(),
                                  [](BodyOp body) { return bool(body.getAnyLayout()); });
  return haveLayouts ? Progress::LayoutsAssigned : Progress::Fused;
}

InFlightDiagnostic scheduleError(Operation *op, ArrayRef<StringRef> keys) {
  InFlightDiagnostic error = settingsError(op) << "the schedule's ";
  for (auto [index, key] : llvm::enumerate(keys)) {
    if (index > 0)
      error << (index + 1 < keys.size() ? ", " : " and ");
    error << "\"" << key.str() << "\"";
    error.getUnderlyingDiagnostic()->getMetadata().emplace_back(
        Attribute(StringAttr::get(op->getContext(), key)));
  }
  error << " ";
  return error;
}

} // namespace ringsmith
