#ifndef RINGSMITH_POLY_TD
#define RINGSMITH_POLY_TD

include "dialects/Poly/PolyInterfaces.td"
include "dialects/Support/Syntax.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Poly_Dialect : Dialect {
  let name = "poly";
  let cppNamespace = "::ringsmith::poly";
  let summary = "Polynomials in residue form, as values";
  let description = [{
    What users write. A value is an array of polynomials modulo X^N + 1 or X^N - 1, each held as
    one limb of residues for every modulus. Operations are exact: no word size, buffer or kernel
    appears here, and neither does any encryption scheme.

    Below, Q is the product of the operand's moduli q_i, [x]_m lies in [0, m), and S is the
    unreduced CRT sum, taken coefficient by coefficient:

        S(x) = sum over i of [x (Q/q_i)^-1]_(q_i) Q/q_i

    For L moduli, S(x) = [x]_Q + kQ with 0 <= k < L. A `balanced` conversion takes each residue
    in that sum between -q_i/2 and q_i/2 instead, so that S has mean zero and |S(x)| < LQ/2.
  }];
  let useDefaultAttributePrinterParser = 1;
  let extraClassDeclaration = [{
    ::mlir::Type parseType(::mlir::DialectAsmParser &parser) const override;
    void printType(::mlir::Type type, ::mlir::DialectAsmPrinter &printer) const override;
    void registerTypes();
  }];
}

def Poly_RingAttr : AttrDef<Poly_Dialect, "Ring"> {
  let mnemonic = "ring";
  let summary = "A degree, a list of prime moduli, and their roots of unity";
  let description = [{
    `#poly.ring<n = 16, moduli = [97, 193], roots = [19, 8], cyclic>`

    The ring is modulo X^N + 1 with primitive 2N-th roots or, if `cyclic`, modulo X^N - 1 with
    primitive N-th roots. Without `roots`, each modulus takes its smallest one.
  }];
  let parameters = (ins "uint64_t":$n, WordsParameter<"moduli">:$moduli,
                        WordsParameter<"roots, or none">:$roots, "bool":$cyclic);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// The limits on degrees and limbs are chosen, not derived. They cover the parameters in use in
    /// HE, and bound the tables and the tests.
    static constexpr uint64_t kMinDegree = 1 << 4;
    static constexpr uint64_t kMaxDegree = 1 << 17;
    static constexpr unsigned kMaxLimbs = 256;
    /// The most limbs within a program: room for `kMaxLimbs` beside an auxiliary base of narrower
    /// primes. A job names its limb in 10 bits.
    static constexpr unsigned kMaxJoinedLimbs = 4 * kMaxLimbs;

    unsigned getLimbCount() const { return getModuli().size(); }
    /// The multiplicative order of the roots of unity.
    uint64_t getOrder() const { return getCyclic() ? getN() : 2 * getN(); }
    /// The root that was given for a limb, or 0 if the limb takes its smallest root.
    uint64_t getGivenRoot(unsigned limb) const { return getRoots().empty() ? 0 : getRoots()[limb]; }
    RingAttr slice(unsigned first, unsigned count) const;
  }];
}

def Poly_PolyType : TypeDef<Poly_Dialect, "Poly",
                            [DeclareTypeInterfaceMethods<Poly_OperandType>]> {
  let typeName = "poly.poly";
  let summary = "polynomials";
  let description = [{
    `!poly.coeff<#ring>` holds coefficients. `!poly.eval<#ring>` holds values: entry j is at
    root^(2 rev(j) + 1), or at root^rev(j) in a cyclic ring, where rev reverses log N bits.
    Leading axes go before the ring: `!poly.eval<8x2x#ring>` is the array [8, 2, limbs, N].
  }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape, "RingAttr":$ring, "Form":$form);
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// Chosen limits on the leading axes, each of which adds to a launch's arguments, and on the
    /// size of one array: 128 GiB in 64-bit words.
    static constexpr unsigned kMaxRank = 6;
    static constexpr int64_t kMaxResidues = int64_t(1) << 34;

    unsigned getRank() const { return getShape().size(); }
    unsigned getLimbCount() const { return getRing().getLimbCount(); }
    PolyType with(Form form) const { return get(getContext(), getShape(), getRing(), form); }
    PolyType with(RingAttr ring) const { return get(getContext(), getShape(), ring, getForm()); }
    PolyType with(::llvm::ArrayRef<int64_t> shape) const {
      return get(getContext(), shape, getRing(), getForm());
    }
    PolyType withoutAxis(unsigned axis) const;
    PolyType withAxis(unsigned axis, int64_t extent) const;
  }];
}

class Poly_Op<string mnemonic, list<Trait> traits = []>
    : Op<Poly_Dialect, mnemonic, !listconcat([Pure], traits)> {
  let results = (outs Poly_PolyType:$result);
  string inputToResult = [{
    attr-dict `:` qualified(type($input)) `->` qualified(type($result))
  }];
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

class Poly_BinaryOp<string mnemonic, string text>
    : Poly_Op<mnemonic, [SameOperandsAndResultType]> {
  let summary = text;
  let arguments = (ins Poly_PolyType:$lhs, Poly_PolyType:$rhs);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` qualified(type($result))";
}

def Poly_AddOp : Poly_BinaryOp<"add", "The sum in the ring">;
def Poly_SubOp : Poly_BinaryOp<"sub", "The difference in the ring">;
def Poly_MulOp : Poly_BinaryOp<"mul", "The product in the ring, in either form">;

def Poly_NegOp : Poly_Op<"neg", [SameOperandsAndResultType]> {
  let summary = "The negative";
  let arguments = (ins Poly_PolyType:$input);
  let assemblyFormat = "$input attr-dict `:` qualified(type($result))";
}

class Poly_ConstantOp<string mnemonic, string text>
    : Poly_Op<mnemonic, [SameOperandsAndResultType]> {
  let summary = text;
  let arguments = (ins Poly_PolyType:$input, DenseI64ArrayAttr:$constants);
  let assemblyFormat = [{
    $input `by` custom<Words>($constants) attr-dict `:` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Poly_ScaleOp : Poly_ConstantOp<"scale", "Multiplies limb i by constant i"> {
  let hasFolder = 1;
}
def Poly_OffsetOp : Poly_ConstantOp<"offset", "Adds constant i to each of the N entries of limb i">;

class Poly_TransformOp<string mnemonic, string text> : Poly_Op<mnemonic> {
  let summary = text;
  let arguments = (ins Poly_PolyType:$input);
  let assemblyFormat = "$input " # inputToResult;
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Poly_NttOp : Poly_TransformOp<"ntt", "The same polynomials, in evaluation form">;
def Poly_InttOp : Poly_TransformOp<"intt", "The same polynomials, in coefficient form">;

def Poly_AutomorphismOp : Poly_Op<"automorphism", [SameOperandsAndResultType]> {
  let summary = "The polynomial a(X^g), for an odd g below the order of the roots, in either form";
  let arguments = (ins Poly_PolyType:$input, I64Attr:$element);
  let assemblyFormat = "$input `by` $element attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Poly_RepeatOp : Poly_Op<"repeat"> {
  let summary = "Each entry of a smaller ring's evaluations, several times in a row";
  let description = [{
    From degree m to degree N, entry j of the result is entry floor(j m / N) of the operand. These
    are the evaluations of a polynomial in X^(N/m), such as a plaintext whose slots repeat. The
    operand must be an argument of the program, and its roots do not matter.
  }];
  let arguments = (ins Poly_PolyType:$input);
  let assemblyFormat = "$input " # inputToResult;
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Axes and limbs
//===----------------------------------------------------------------------===//

def Poly_TakeOp : Poly_Op<"take"> {
  let summary = "The polynomials at one index of a leading axis";
  let arguments = (ins Poly_PolyType:$input, I64Attr:$index, I64Attr:$axis);
  let assemblyFormat = "$input `` `[` $index `]` `axis` $axis " # inputToResult;
  let hasVerifier = 1;
}

def Poly_SliceOp : Poly_Op<"slice"> {
  let summary = "As many consecutive indices of a leading axis as the result has";
  let arguments = (ins Poly_PolyType:$input, I64Attr:$first, I64Attr:$axis);
  let assemblyFormat = "$input `from` $first `axis` $axis " # inputToResult;
  let hasVerifier = 1;
}

def Poly_StackOp : Poly_Op<"stack", [SameTypeOperands]> {
  let summary = "The operands, along a new leading axis";
  let arguments = (ins Variadic<Poly_PolyType>:$inputs, I64Attr:$axis);
  let assemblyFormat = [{
    $inputs `axis` $axis attr-dict `:` custom<SharedType>(ref($inputs), type($inputs))
    `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

class Poly_AxisOp<string mnemonic, string text> : Poly_Op<mnemonic> {
  let summary = text;
  let arguments = (ins Poly_PolyType:$input, I64Attr:$axis);
  let assemblyFormat = "$input `axis` $axis " # inputToResult;
  let hasVerifier = 1;
}

def Poly_BroadcastOp : Poly_AxisOp<"broadcast", "The operand, repeated along a new leading axis">;
def Poly_SumOp : Poly_AxisOp<"sum", "The sum along a leading axis">;

def Poly_TakeLimbsOp : Poly_Op<"take_limbs"> {
  let summary = "As many consecutive limbs as the result has";
  let arguments = (ins Poly_PolyType:$input, I64Attr:$first);
  let assemblyFormat = "$input `from` $first " # inputToResult;
  let hasVerifier = 1;
}

def Poly_JoinLimbsOp : Poly_Op<"join_limbs"> {
  let summary = "The limbs of the operands, one after another";
  let arguments = (ins Variadic<Poly_PolyType>:$inputs);
  let assemblyFormat = "$inputs attr-dict `:` type($inputs) `->` qualified(type($result))";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Base conversions: each makes an integer of a coefficient and reduces it by the result's moduli.
//===----------------------------------------------------------------------===//

class Poly_ConversionOp<string mnemonic, string text>
    : Poly_Op<mnemonic, [Poly_ConversionOpInterface]> {
  let summary = text;
  let arguments = (ins Poly_PolyType:$input);
  let assemblyFormat = "$input " # inputToResult;
  let hasVerifier = 1;
}

def Poly_FastConvertOp : Poly_ConversionOp<"fast_convert", "S(x)"> {
  let arguments = (ins Poly_PolyType:$input, UnitAttr:$balanced);
  let assemblyFormat = "$input (`balanced` $balanced^)? " # inputToResult;
}

def Poly_CentredConvertOp
    : Poly_ConversionOp<"centred_convert", "S(x + floor(Q/2)) - floor(Q/2)">;

def Poly_ExactConvertOp : Poly_ConversionOp<"exact_convert", "The signed integer x itself"> {
  let description = [{
    The method of Shenoy and Kumaresan. With m the last modulus, B the product of the others and u
    the unreduced CRT sum over those, the result is u - B a, where a is the centred remainder of
    (u - x)/B modulo m. That is x whenever |x| <= Q/2 - L B, and congruent to it always.
  }];
}

def Poly_ConvertToMultipleOp
    : Poly_ConversionOp<"convert_to_multiple", "S(x) + Q [-S(x) Q^-1]_m, a multiple of m"> {
  let description = [{
    m is any number of at most 62 bits that is coprime to Q. If `centred`, the remainder is taken
    in [-m/2, m/2).
  }];
  let arguments = (ins Poly_PolyType:$input, I64Attr:$modulus, UnitAttr:$centred);
  let assemblyFormat = "$input `of` $modulus (`centred` $centred^)? " # inputToResult;
}

def Poly_RemainderOp : Poly_ConversionOp<"remainder", "[a S(x) + b]_m"> {
  let description = "m is any number of at most 62 bits, and a and b are below it.";
  let arguments = (ins Poly_PolyType:$input, I64Attr:$factor, I64Attr:$term, I64Attr:$modulus);
  let assemblyFormat = "$input `times` $factor `plus` $term `modulo` $modulus " # inputToResult;
}

def Poly_RaiseDigitsOp : Poly_ConversionOp<"raise_digits",
    "ModUp: S of each digit, along a new axis"> {
  let description = [{
    Digit j is limbs jK to jK + K - 1, or those of them that exist. The digits become the last of
    the result's leading axes.
  }];
  let arguments = (ins Poly_PolyType:$input, I64Attr:$size, UnitAttr:$balanced);
  let assemblyFormat = "$input `of` $size (`balanced` $balanced^)? " # inputToResult;
}

#endif
