include "compiler/Support/Pass.td"

def SplitLongIntegers : SourcePass<"wide-split-long-integers"> {
  let summary = "Cut long integers into digits";
  let description = [{
    Turns each integer that is too long for a thread into a polynomial in 2^radix, whose coefficients
    are short. A sum becomes a sum of polynomials and a product a convolution, as in the method of
    Schönhage and Strassen. Carries wait until something needs the words themselves.
  }];
}

def FormRoutines : SourcePass<"wide-form-routines"> {
  let summary = "Fuse the operations on integers";
  let description = [{
    Fuses the operations on integers into routines, each of which is one kernel's work. A thread
    computes one integer of its routine's result, and on the way every operand that it needs, at
    whatever index a view asks for. A value goes to memory only if it would otherwise be computed
    twice, or if its user addresses words itself.
  }];
}
