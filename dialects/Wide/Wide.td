#ifndef RINGSMITH_WIDE_TD
#define RINGSMITH_WIDE_TD

include "dialects/Poly/PolyInterfaces.td"
include "dialects/Support/Syntax.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Wide_Dialect : Dialect {
  let name = "wide";
  let cppNamespace = "::ringsmith::wide";
  let summary = "Arrays of integers of any width, as values";
  let description = [{
    What users write where a number does not fit a word. Along its last axis an array is also a
    polynomial over the integers, from the constant term up.

    Every operation but `wrap` is exact: its result has the width that Width.h derives from those of
    its operands. So no prime, word or carry appears in a program, and the compiler is free to
    multiply by transforms or by Karatsuba's method. Division and reduction are built from these
    operations, and there is no comparison: `shr` by the whole width gives a sign, 0 or -1.
  }];
  let useDefaultTypePrinterParser = 1;
  // On a module: how many products of polynomials the program had before they were expanded.
  let discardableAttrs = (ins "::mlir::IntegerAttr":$products);
}

def Wide_IntType : TypeDef<Wide_Dialect, "Int", [DeclareTypeInterfaceMethods<Poly_OperandType>]> {
  let mnemonic = "int";
  let summary = "integers";
  let description = [{
    `!wide.int<2x16xu100>` is an array [2, 16] of unsigned integers of 100 bits, and `!wide.int<s9>`
    is one from -256 to 255. An argument `!wide.int<u7 below 97>` must hold less than 97.

    In an operand each integer is the fewest 64-bit words that hold it, from the lowest up. A signed
    one is in two's complement over all its words.
  }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape, "Width":$width,
                        WordsParameter<"the words of a limit, or none">:$below);
  let builders = [TypeBuilder<(ins "::llvm::ArrayRef<int64_t>":$shape, "Width":$width), [{
    return $_get($_ctxt, shape, width, ::llvm::ArrayRef<uint64_t>());
  }]>];
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// A chosen limit, not a derived one. It bounds what one type can make the compiler allocate.
    static constexpr int64_t kMaxBits = int64_t(1) << 24;
    /// The most words in an array. Kernels number them in 32 bits, with room for a sign and a sum.
    static constexpr int64_t kMaxWords = int64_t(1) << 30;

    unsigned getRank() const { return getShape().size(); }
    int64_t getBits() const { return getWidth().bits(); }
    /// The number of 64-bit words in one integer.
    int64_t getWordCount() const { return ::llvm::divideCeilSigned(getBits(), 64); }
    /// The number of integers.
    int64_t getSize() const { return ::llvm::product_of(getShape()); }
    /// The extent of the last axis.
    int64_t getLength() const { return getShape().empty() ? 1 : getShape().back(); }
  }];
}

class Wide_Op<string mnemonic, string text, dag operands, list<Trait> traits = []>
    : Op<Wide_Dialect, mnemonic, !listconcat([Pure], traits)> {
  let summary = text;
  let arguments = operands;
  let results = (outs Wide_IntType:$result);
  string types = "attr-dict `:` functional-type(operands, results)";
  let assemblyFormat = "operands " # types;
  let hasVerifier = 1;
}

defvar Unary = (ins Wide_IntType:$input);
defvar Binary = (ins Wide_IntType:$lhs, Wide_IntType:$rhs);
defvar Amount = ConfinedAttr<I64Attr, [IntNonNegative, IntMaxValue<16777216>]>;

//===----------------------------------------------------------------------===//
// Arithmetic, integer by integer
//===----------------------------------------------------------------------===//

def Wide_ConstantOp : Wide_Op<"constant", "The words of an array, as they lie in an operand",
                              (ins DenseI64ArrayAttr:$words)> {
  let assemblyFormat = "custom<Words>($words) attr-dict `:` qualified(type($result))";
}

def Wide_AddOp : Wide_Op<"add", "The sum x + y", Binary>;
def Wide_SubOp : Wide_Op<"sub", "The difference x - y", Binary>;
def Wide_MulOp : Wide_Op<"mul", "The product x y", Binary>;

class Wide_ShiftOp<string mnemonic, string text>
    : Wide_Op<mnemonic, text, !con(Unary, (ins Amount:$amount))> {
  let assemblyFormat = "$input `by` $amount " # types;
}

def Wide_ShlOp : Wide_ShiftOp<"shl", "The shift x 2^k">;
def Wide_ShrOp : Wide_ShiftOp<"shr", "The shift floor(x / 2^k)">;
def Wide_WrapOp : Wide_Op<"wrap", "The integer of the result's type that is x modulo 2^bits", Unary>;

//===----------------------------------------------------------------------===//
// Axes
//===----------------------------------------------------------------------===//

def Wide_ViewOp : Wide_Op<"view", "Entry i is x[A i + b], or 0 where that is outside x",
                          !con(Unary, (ins DenseI64ArrayAttr:$matrix, DenseI64ArrayAttr:$offsets))> {
  let description = [{
    A has a row for each axis of x. So a view can index, slice, repeat, transpose, pad and shift.
  }];
  let assemblyFormat = "$input `by` $matrix `plus` $offsets " # types;
  let extraClassDeclaration = [{
    ::llvm::ArrayRef<int64_t> getRow(unsigned axis) {
      return getMatrix().slice(size_t(axis) * getType().getRank(), getType().getRank());
    }
    /// Whether an index on this axis of the operand can be outside it.
    bool leaves(unsigned axis);
  }];
}

def Wide_ConcatOp : Wide_Op<"concat", "The operands, one after another along an axis",
                            (ins Variadic<Wide_IntType>:$inputs, I64Attr:$axis)> {
  let assemblyFormat = "$inputs `axis` $axis " # types;
}

def Wide_SumOp : Wide_Op<"sum", "The sum along an axis", !con(Unary, (ins I64Attr:$axis))> {
  let assemblyFormat = "$input `axis` $axis " # types;
}

//===----------------------------------------------------------------------===//
// Polynomials
//===----------------------------------------------------------------------===//

def Wide_ConvolveOp : Wide_Op<"convolve", "The product of polynomials",
                              !con(Binary, (ins UnitAttr:$negacyclic))> {
  let description = [{
    Operands of m and n coefficients give m + n - 1. If `negacyclic`, all three have N coefficients,
    a power of two from 16 on, and the product is modulo X^N + 1.
  }];
  let assemblyFormat = "(`negacyclic` $negacyclic^)? $lhs `,` $rhs " # types;
}

def Wide_FilterOp : Wide_Op<"filter", "Coefficient j is the sum of weight_t x[j + tap_t]",
    !con(Unary, (ins DenseI64ArrayAttr:$taps, DenseI64ArrayAttr:$weights))> {
  let description = [{
    That is any run of coefficients of the product with a sparse constant polynomial. The taps
    ascend, and x is 0 outside its coefficients.
  }];
  let assemblyFormat = "$input `taps` $taps `weights` $weights " # types;
  let extraClassDeclaration = [{
    /// Both limits are estimates. Each tap is a term for every coefficient, and a column must hold
    /// the sum: 8 bits for the taps, 16 for a weight and 30 for a digit. A denser or larger
    /// constant needs a product instead.
    static constexpr size_t kMaxTaps = 256;
    static constexpr int64_t kMaxWeight = 1 << 16;
  }];
}

def Wide_AutomorphismOp : Wide_Op<"automorphism",
    "The polynomial x(X^g) modulo X^N + 1, for an odd g below 2N",
                                  !con(Unary, (ins I64Attr:$element))> {
  let assemblyFormat = "$input `by` $element " # types;
}

include "dialects/Wide/Lowered.td"

#endif
