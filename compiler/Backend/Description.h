// The part of a bundle that is for people and tools.
#ifndef RINGSMITH_COMPILER_BACKEND_DESCRIPTION_H
#define RINGSMITH_COMPILER_BACKEND_DESCRIPTION_H

#include "compiler/Target/Settings.h"
#include "dialects/Thread/Thread.h"

namespace ringsmith {

/// What `inspect` shows of a program.
llvm::json::Object describeProgram(thread::PlanOp plan, const Settings &settings);

} // namespace ringsmith

#endif
