include "compiler/Support/Pass.td"

def OrderFunctions : ModulePass<"poly-order-functions"> {
  let summary = "Put each function before its callers";
  let description = [{
    Orders the functions so that the public one comes last, and refuses recursion. It removes each call
    whose results nothing needs, and each function that nothing then calls.

    It runs first because later passes take the functions in this order, and plan a caller's memory
    round that of its callees.
  }];
}

def CheckProgram : SourcePass<"poly-check-program"> {
  let summary = "Check the module as a whole";
  let description = [{
    Checks what no operation's verifier can see: each function is of `poly` operations and calls,
    whose rings share N, and whose moduli fit the storage. A function on another dialect's types is
    checked by that dialect. Later passes rely on all of this.
  }];
}

def SeparateParts : SourcePass<"poly-separate-parts"> {
  let summary = "Cut values where their uses differ";
  let description = [{
    Cuts values along the axes and at the limbs where the program treats them differently, so that
    every operation does one thing to a whole array. Afterwards a take reads an argument or a digit,
    and a stack or join builds a result or the source of a conversion: both are only addressing.

    It runs first because every later pass is then blind to how a user grouped polynomials. Fusion
    finds the parts that are treated alike again, and gives them one body of code.

    Two kinds of cut would multiply the work of all later passes, and so go through memory instead:
    that of a long axis, and one that would travel back through a take of limbs, level after level.
  }];
}

def PlaceTransforms : ModulePass<"poly-place-transforms"> {
  let summary = "Multiply between transforms";
  let description = [{
    Turns each product in coefficient form into a pointwise one between transforms, and then removes
    as many transforms as linearity allows: `intt(a) + intt(b)` becomes `intt(a + b)`, and inverse
    pairs cancel.
  }];
}
