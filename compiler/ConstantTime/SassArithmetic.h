// The SASS instructions that only compute: which registers each reads and writes.
#ifndef RINGSMITH_COMPILER_CONSTANTTIME_SASSARITHMETIC_H
#define RINGSMITH_COMPILER_CONSTANTTIME_SASSARITHMETIC_H

#include "compiler/ConstantTime/SassSyntax.h"

namespace ringsmith::check::sass {

/// Appends the operations of an instruction, or returns false if it is not known arithmetic.
bool translateArithmetic(const Instruction &instruction, Program &program);

/// The registers that an operand names, taken to be `width` words wide.
Slices registersOf(const Operand &operand, unsigned width = 1);

} // namespace ringsmith::check::sass

#endif
