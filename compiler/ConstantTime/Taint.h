// The dataflow analysis that every front end shares.
#ifndef RINGSMITH_COMPILER_CONSTANTTIME_TAINT_H
#define RINGSMITH_COMPILER_CONSTANTTIME_TAINT_H

#include "compiler/ConstantTime/Program.h"

namespace ringsmith::check {

/// Follows secrets from each entry of the program, and returns the first use that could show in its
/// timing. Every label that is jumped to must be bound. A program without an entry is an error.
Verdict findLeak(Program &program);

} // namespace ringsmith::check

#endif
