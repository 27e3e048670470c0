// The TableGen side of the base classes in Pass.h.
#ifndef RINGSMITH_PASS_TD
#define RINGSMITH_PASS_TD

include "mlir/Pass/PassBase.td"

class ModulePass<string flag> : PassBase<flag, "::ringsmith::ModulePass">;
class SourcePass<string flag> : PassBase<flag, "::ringsmith::SourcePass">;
class ProgramPass<string flag, string progress>
    : PassBase<flag, "::ringsmith::ProgramPass<::ringsmith::Progress::" # progress # ">">;
class WholeProgramPass<string flag, string progress>
    : PassBase<flag, "::ringsmith::WholeProgramPass<::ringsmith::Progress::" # progress # ">">;

#endif
