// When it is short of registers, ptxas swaps two of them with `a ^= b; b ^= a; a ^= b`. Taken one
// by one, those steps would leave both registers secret where only one was.
#ifndef RINGSMITH_COMPILER_CONSTANTTIME_SASSSWAPS_H
#define RINGSMITH_COMPILER_CONSTANTTIME_SASSSWAPS_H

#include "compiler/ConstantTime/SassSyntax.h"

namespace ringsmith::check::sass {

class Swaps {
public:
  explicit Swaps(Program &program)
      : program(program), firstSaved(program.newRegisters(2 * kRegisterCount)) {}

  /// Translates an instruction if it has the form `a ^= b`.
  bool translate(const Instruction &instruction, Condition guard);
  /// Notes that some other instruction wrote a register.
  void abandon(Register written);
  /// Forgets the swaps in progress, at a place that execution can jump to.
  void abandonAll() { swaps.clear(); }

private:
  /// `mixed` holds the xor of two saved values, and `plain` holds one of them.
  struct Swap {
    Register mixed, plain;
    Register plainValue, otherValue;
    Condition guard;
  };

  Program &program;
  Register firstSaved;
  std::vector<Swap> swaps;
};

} // namespace ringsmith::check::sass

#endif
