// The operations that the passes make, and that a program may not hold. Part of Wide.td.

def Wide_Lowered : NativeOpTrait<"Lowered"> {
  let cppNamespace = "::ringsmith::wide";
}

class Wide_LoweredOp<string mnemonic, string text, dag operands, list<Trait> traits = []>
    : Wide_Op<mnemonic, text, operands, !listconcat([Wide_Lowered], traits)> {
  let hasVerifier = 0;
}

def Wide_Poly : Type<CPred<"::llvm::isa<::ringsmith::poly::PolyType>($_self)">, "polynomials",
                     "::ringsmith::poly::PolyType">;

//===----------------------------------------------------------------------===//
// Between a long integer and a polynomial of short ones
//===----------------------------------------------------------------------===//

def Wide_DigitsOp : Wide_LoweredOp<"digits", "The digits of each integer, along a new last axis",
                                   !con(Unary, (ins I64Attr:$offset, I64Attr:$radix))> {
  let description = [{
    Digit j is floor(x / 2^(offset + j radix)), modulo 2^radix unless it is the last.
  }];
}

def Wide_CarryOp : Wide_LoweredOp<"carry", "The sum of x[j] 2^(j radix), modulo 2^bits",
    (ins Wide_IntType:$input, Optional<Wide_IntType>:$lookahead, I64Attr:$radix)> {
  let description = [{
    The x[j] are unsigned and may overlap. A span is the words that one block of threads adds up.
    A sum that is longer than a span needs the `wide.lookahead` of x.
  }];
  let extraClassDeclaration = [{
    /// A span is the words that one block adds up: four for each of its 128 threads. It is an
    /// estimate, which trades a thread's serial work against the number of spans to look ahead
    /// over.
    static constexpr int64_t kSpanWords = 512;
  }];
}

def Wide_LookaheadOp : Wide_LoweredOp<"lookahead", "The carry flags of each span of a `wide.carry`",
                                   !con(Unary, (ins I64Attr:$radix))> {
  let description = "Bit 0 says that the span generates a carry, and bit 1 that it passes one on.";
}

//===----------------------------------------------------------------------===//
// Between integers and residues
//===----------------------------------------------------------------------===//

def Wide_ToLimbsOp : Wide_LoweredOp<"to_limbs", "Limb i is digit i of the unsigned coefficients",
                                    !con(Unary, (ins I64Attr:$radix))> {
  let results = (outs Wide_Poly:$result);
}

def Wide_FromRadixOp : Wide_LoweredOp<"from_radix", "The residues of the sum of limb i 2^(i radix)",
    (ins Wide_Poly:$input, I64Attr:$radix),
    [DeclareOpInterfaceMethods<Poly_ConversionOpInterface, ["getMatrix"]>]> {
  let results = (outs Wide_Poly:$result);
}

def Wide_LiftOp : Wide_LoweredOp<"lift", "The integer x whose limb i is [x (Q/q_i)^-1]_(q_i)",
                                 (ins Wide_Poly:$input)> {
  let description = [{
    Q is the product of the moduli q_i. Either |x| <= Q/4, or there is one limb and x is unsigned.
    The result may have fewer coefficients than the operand.
  }];
}

//===----------------------------------------------------------------------===//
// Routines
//===----------------------------------------------------------------------===//

def Wide_RoutineOp : Wide_LoweredOp<"routine", "Operations that one kernel does, memory to memory",
    (ins Variadic<AnyType>:$inputs), [IsolatedFromAbove, SingleBlock, Poly_RoutineOpInterface]> {
  let results = (outs AnyType:$result);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "operands " # types # " $region";
}

def Wide_YieldOp : Op<Wide_Dialect, "yield", [Wide_Lowered, Pure, Terminator]> {
  let summary = "The result of a routine";
  let arguments = (ins AnyType:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}
