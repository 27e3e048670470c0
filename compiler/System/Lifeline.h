// Ends the compiler when its caller ends, even by a signal that the caller cannot catch.
#ifndef RINGSMITH_COMPILER_SYSTEM_LIFELINE_H
#define RINGSMITH_COMPILER_SYSTEM_LIFELINE_H

namespace ringsmith {

/// Kills this process's group, assemblers included, once the pipe `descriptor` has no writer left.
void dieWithPipe(int descriptor);

} // namespace ringsmith

#endif
