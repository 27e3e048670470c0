// Parses the operands of a PTX instruction.
#ifndef RINGSMITH_COMPILER_CONSTANTTIME_PTXOPERANDS_H
#define RINGSMITH_COMPILER_CONSTANTTIME_PTXOPERANDS_H

#include "compiler/ConstantTime/PtxInstructions.h"
#include "compiler/ConstantTime/PtxLexer.h"
#include "compiler/ConstantTime/PtxScopes.h"

namespace ringsmith::check::ptx {

/// An operand that names a variable appends the operations that compute its address.
class OperandParser {
public:
  OperandParser(Lexer &lexer, Scopes &scopes, Program &program)
      : lexer(lexer), scopes(scopes), program(program) {}

  Operand parseOperand();
  Element parseElement();
  Symbol parseSymbol();
  /// Reads the predicate that follows an `@`.
  Guard parseGuard();
  /// Notes that the operand's registers were written, so later guards on them test a new condition.
  void noteWritten(const Operand &operand);

private:
  Element parseName();

  Lexer &lexer;
  Scopes &scopes;
  Program &program;
  llvm::DenseMap<Register, Condition> predicates;
};

} // namespace ringsmith::check::ptx

#endif
