// How another dialect takes part in a poly program, so that no pass on polynomials has to name it.
#ifndef RINGSMITH_POLY_INTERFACES_TD
#define RINGSMITH_POLY_INTERFACES_TD

include "mlir/IR/OpBase.td"

def Poly_OperandType : TypeInterface<"OperandType"> {
  let cppNamespace = "::ringsmith::poly";
  let description = "A type whose values a caller can pass to a program, as an array of words.";
  let methods = [
    InterfaceMethod<"The shape of that array.", "::llvm::SmallVector<int64_t>", "getWordShape">
  ];
}

def Poly_ConversionOpInterface : OpInterface<"ConversionOp"> {
  let cppNamespace = "::ringsmith::poly";
  let description = "An operation whose every result limb depends on several limbs of its operand.";
  let methods = [
    InterfaceMethod<"The operation as a matrix product across limbs.",
                    "::ringsmith::poly::ConversionMatrix", "getMatrix", (ins), "",
                    "return ::ringsmith::poly::matrixOfBaseConversion($_op);">
  ];
}

def Poly_RoutineOpInterface : OpInterface<"RoutineOp"> {
  let cppNamespace = "::ringsmith::poly";
  let description = [{
    An operation that reads whole operands from memory and writes its results there. Passes on
    polynomials never look inside. It is a `func.call`, or else has one result and a region that says
    how to compute it, in a dialect that emits the kernel itself.
  }];
}

#endif
