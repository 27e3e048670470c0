// What the compiler tells its callers about itself, so that they need no copy of these facts.
#ifndef RINGSMITH_COMPILER_BACKEND_CAPABILITIES_H
#define RINGSMITH_COMPILER_BACKEND_CAPABILITIES_H

#include "compiler/Target/Settings.h"

namespace ringsmith {

/// Its limits, targets and devices, and the ranges of a schedule's entries.
llvm::json::Object describeCapabilities();

/// What these settings come to, as far as a caller's choices depend on it.
llvm::json::Object describeSettings(const Settings &settings);

} // namespace ringsmith

#endif
