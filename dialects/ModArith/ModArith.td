#ifndef RINGSMITH_MODARITH_TD
#define RINGSMITH_MODARITH_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def ModArith_Dialect : Dialect {
  let name = "modarith";
  let cppNamespace = "::ringsmith::modarith";
  let summary = "Modular arithmetic on machine words, with a bound on every value";
  let description = [{
    A word stands for its residue class, and need not be reduced. Operations never reduce more than
    they must, so bounds grow until a `modarith.correct` brings them down. Code is first written
    without bounds, where every operation simply means its residue class. Once words have bounds,
    the verifier rejects whatever could overflow, by the rules in Arithmetic.h.

    There are no comparisons and no division here, so nothing can branch on a residue.
  }];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
}

def ModArith_ArithmeticAttr : AttrDef<ModArith_Dialect, "Arithmetic"> {
  let mnemonic = "arithmetic";
  let summary = "A word and two reductions, for moduli up to a maximum";
  let description = [{
    `#modarith.arithmetic<u64 max 1152921504606584833 near, "shoup", "montgomery">`
  }];
  let parameters = (ins "Arithmetic":$rules);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def ModArith_ModulusType : TypeDef<ModArith_Dialect, "Modulus"> {
  let mnemonic = "modulus";
  let summary = "a modulus with its precomputed constants";
  let parameters = (ins ModArith_ArithmeticAttr:$arithmetic);
  let assemblyFormat = "`<` qualified($arithmetic) `>`";
}

def ModArith_WordType : TypeDef<ModArith_Dialect, "Word"> {
  let mnemonic = "word";
  let summary = "a residue";
  let description = "`!modarith.word<2.5>` is below 2.5 q. `!modarith.word` has no bound yet.";
  let parameters = (ins "uint64_t":$boundBits);
  let builders = [TypeBuilder<(ins CArg<"Bound", "0">:$bound), [{
    return $_get($_ctxt, ::llvm::bit_cast<uint64_t>(bound));
  }]>];
  let skipDefaultBuilders = 1;
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    bool hasBound() const { return getBoundBits() != 0; }
    Bound getBound() const { return ::llvm::bit_cast<Bound>(getBoundBits()); }
  }];
}

def ModArith_BoundedOp : OpInterface<"BoundedOp"> {
  let cppNamespace = "::ringsmith::modarith";
  let description = "An operation whose result's bound follows from those of its word operands.";
  let methods = [
    InterfaceMethod<"The result's bound, or nothing if the operation could overflow.",
                    "MaybeBound", "inferBound", (ins "::llvm::ArrayRef<Bound>":$bounds)>
  ];
  let verify = [{ return ::ringsmith::modarith::verifyBounds($_op); }];
}

defvar Modulus = ModArith_ModulusType;
defvar Word = ModArith_WordType;
def ModArith_Bits : AnyTypeOf<[I32, I64]>;

// The first operand is the modulus.
class ModArith_Op<string mnemonic, string text, list<Trait> traits = []>
    : Op<ModArith_Dialect, mnemonic, !listconcat([Pure], traits)> {
  let summary = text;
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

class ModArith_WordOp<string mnemonic, string text, list<Trait> traits = []>
    : ModArith_Op<mnemonic, text,
                  !listconcat([DeclareOpInterfaceMethods<ModArith_BoundedOp>], traits)> {
  let results = (outs Word:$result);
}

def ModArith_ModuliOp : Op<ModArith_Dialect, "moduli"> {
  let summary = "The moduli of a module, which code picks by their index";
  let arguments = (ins DenseI64ArrayAttr:$values);
  let assemblyFormat = "custom<Words>($values) attr-dict";
}

def ModArith_ModulusOp : ModArith_Op<"modulus", "One of the module's `modarith.moduli`"> {
  let arguments = (ins I32:$index);
  let results = (outs Modulus:$result);
}

//===----------------------------------------------------------------------===//
// Between words and integers
//===----------------------------------------------------------------------===//

def ModArith_ImportOp : ModArith_WordOp<"import", "An integer in [0, bound q), as a word"> {
  let arguments = (ins Modulus:$modulus, ModArith_Bits:$integer, F64Attr:$bound);
}

def ModArith_ExportOp : ModArith_Op<"export", "The residue in [0, q), as an integer"> {
  let arguments = (ins Modulus:$modulus, Word:$input);
  let results = (outs ModArith_Bits:$result);
  let hasVerifier = 1;
}

def ModArith_ChannelOp : Op<ModArith_Dialect, "channel", [Symbol]> {
  let summary = "The bound of unreduced words that travel through memory or round a loop";
  let arguments = (ins SymbolNameAttr:$sym_name, OptionalAttr<F64Attr>:$bound);
  let assemblyFormat = "$sym_name attr-dict";
}

def ModArith_PackOp : ModArith_Op<"pack", "The bits of a word, to be sent through a channel",
                                  [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let arguments = (ins Modulus:$modulus, Word:$input, FlatSymbolRefAttr:$channel);
  let results = (outs ModArith_Bits:$result);
}

def ModArith_UnpackOp : ModArith_Op<"unpack", "The word in bits that came through a channel",
                                    [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let description = "Bits that are all zero are the word 0 in every channel.";
  let arguments = (ins Modulus:$modulus, ModArith_Bits:$bits, FlatSymbolRefAttr:$channel);
  let results = (outs Word:$result);
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

def ModArith_AddOp : ModArith_WordOp<"add", "x + y"> {
  let arguments = (ins Modulus:$modulus, Word:$lhs, Word:$rhs);
}

def ModArith_SubOp : ModArith_WordOp<"sub", "x - y"> {
  let arguments = (ins Modulus:$modulus, Word:$lhs, Word:$rhs);
}

def ModArith_NegOp : ModArith_WordOp<"neg", "-x"> {
  let arguments = (ins Modulus:$modulus, Word:$input);
}

def ModArith_SelectOp : ModArith_WordOp<"select", "The first word if a condition holds"> {
  let arguments = (ins Modulus:$modulus, I1:$condition, Word:$lhs, Word:$rhs);
}

def ModArith_MulConstantOp : ModArith_WordOp<"mul_constant", "x w, for a precomputed w"> {
  let description = [{
    The constant is in the form that the arithmetic's reduction of constants takes: w and
    floor(w 2^W / q) for Shoup's, w and [w 2^(W/2)]_q with their high bits in the high halves if
    split, [w 2^W]_q for Montgomery's, the centred w in floating point, and otherwise w.
  }];
  let arguments = (ins Modulus:$modulus, Word:$input, Variadic<ModArith_Bits>:$constant);
  let hasVerifier = 1;
}

def ModArith_ConstantOfOp : ModArith_Op<"constant_of", "The w of a quotient floor(w 2^W / q)"> {
  let description = "For w in [1, q) and an odd q, that is 1 + floor(quotient q / 2^W).";
  let arguments = (ins Modulus:$modulus, ModArith_Bits:$quotient);
  let results = (outs ModArith_Bits:$result);
  let hasVerifier = 1;
}

def ModArith_DecodeOp : ModArith_WordOp<"decode", "The word of which `encode` makes this constant"> {
  let arguments = (ins Modulus:$modulus, ModArith_Bits:$constant);
}

def ModArith_EncodeOp : ModArith_Op<"encode", "A constant, from a fully reduced word"> {
  let description = [{
    In floating point this is the centred word itself. For Shoup's products the word is w 2^W, and
    the result is the quotient of w. Of a split constant it is either word. In each case, multiplying
    the word by a constant multiplies w.
  }];
  let arguments = (ins Modulus:$modulus, Word:$input);
  let results = (outs ModArith_Bits:$result);
  let hasVerifier = 1;
}

def ModArith_ShiftOp : ModArith_WordOp<"shift", "x 2^k modulo 2^64 - 2^32 + 1, for k below 192"> {
  let arguments = (ins Modulus:$modulus, Word:$input, ConfinedAttr<I32Attr, [IntMaxValue<191>,
                       IntNonNegative]>:$amount);
}

def ModArith_DotOp : ModArith_WordOp<"dot", "A sum of products, reduced once",
                                     [SameVariadicOperandSize]> {
  let description = [{
    If `divided`, and products are reduced by Montgomery's method, the result is left divided by
    2^W, for a later constant to make up.
  }];
  let arguments = (ins Modulus:$modulus, Variadic<Word>:$lhs, Variadic<Word>:$rhs,
                       UnitAttr:$divided);
}

def ModArith_AccumulateOp : ModArith_WordOp<"accumulate", "Adds x y to a sum of two words"> {
  let description = [{
    The sum is high 2^W + low. Its high half is a word like any other, since a multiple of q taken
    from it leaves the sum's residue alone. The arithmetic must have Montgomery's products.
  }];
  let arguments = (ins Modulus:$modulus, Word:$high, ModArith_Bits:$low, Word:$lhs, Word:$rhs);
  let results = (outs Word:$result, ModArith_Bits:$newLow);
}

def ModArith_MontgomeryOp : ModArith_WordOp<"montgomery", "Such a sum, divided by 2^W"> {
  let arguments = (ins Modulus:$modulus, Word:$high, ModArith_Bits:$low);
}

def ModArith_CombineOp : ModArith_WordOp<"combine", "A sum of integers times constants",
                                         [SameVariadicOperandSize]> {
  let description = [{
    The integers are below 2^bits, and owe nothing to q. The constants are in the form that the
    arithmetic's combiner takes. The sum is reduced once.
  }];
  let arguments = (ins Modulus:$modulus, Variadic<ModArith_Bits>:$integers,
                       Variadic<ModArith_Bits>:$constants, I32Attr:$bits);
}

def ModArith_ReduceOp : ModArith_WordOp<"reduce", "The end of a `combine` made elsewhere"> {
  let description = [{
    The sum is below 2^bits q. It is in two unsigned words, or for floating point it is
    low + 2^32 high, where both parts are below 2^51. With Montgomery's reduction and fewer than W/2
    bits it is low + 2^(W/2) high, and is divided by only 2^(W/2).
  }];
  let arguments = (ins Modulus:$modulus, ModArith_Bits:$low, ModArith_Bits:$high, I32Attr:$bits);
}

def ModArith_CorrectOp : ModArith_WordOp<"correct", "The same residue, under a lower bound"> {
  let description = [{
    Subtracts `multiple` times q if the word is at least that. A multiple of zero asks for a fold,
    which subtracts an estimate of x/q times q.
  }];
  let arguments = (ins Modulus:$modulus, Word:$input, I32Attr:$multiple);
}

#endif
