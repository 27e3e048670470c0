#ifndef RINGSMITH_TILE_TYPES_TD
#define RINGSMITH_TILE_TYPES_TD

include "dialects/Support/Syntax.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::ringsmith::tile";
  let summary = "A program cut into kernels, and the plan that launches them";
  let description = [{
    A `tile.program` goes through two forms.

    1. Operations on whole arrays, which load from and store to views of buffers.
    2. Bodies and launches. A body holds the same operations, now on the fragment of one limb that
       a block works on. It knows no modulus, address or extent: each instance of it in a launch
       supplies those, so ciphertext parts, digits and levels share code.

    Buffers are flat arrays of limbs, and offsets and strides count limbs.
  }];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let extraClassDeclaration = "void registerTypes();";
}

class Tile_Attr<string name, string keyword> : AttrDef<Tile_Dialect, name> {
  let mnemonic = keyword;
  let assemblyFormat = "`<` struct(params) `>`";
}

class Tile_Type<string name, string keyword> : TypeDef<Tile_Dialect, name> {
  let mnemonic = keyword;
}

class Flag : DefaultValuedParameter<"bool", "false">;

def Tile_BasisAttr : Tile_Attr<"Basis", "basis"> {
  let summary = "Every modulus of the program. A limb is known by its index in this list.";
  let description = "An auxiliary modulus, under which nothing is transformed, has the root 0.";
  let parameters = (ins "unsigned":$logN, "bool":$cyclic, WordsParameter<"moduli">:$moduli,
                        WordsParameter<"roots">:$roots);
  let extraClassDeclaration = [{
    uint64_t getN() const { return uint64_t(1) << getLogN(); }
    uint64_t getOrder() const { return getCyclic() ? getN() : 2 * getN(); }
  }];
}

def Tile_OperandAttr : Tile_Attr<"Operand", "operand"> {
  let summary = "What one of the caller's arrays holds";
  let description = "The limbs of polynomials take the basis's moduli from `firstModulus` on.";
  let parameters = (ins "::mlir::Type":$type, DefaultValuedParameter<"unsigned", "0">:$firstModulus,
                        Flag<>:$output);
}

def Tile_LayoutAttr : Tile_Attr<"Layout", "layout"> {
  let summary = "Where each bit of a coefficient's index lies";
  let description = [{
    Each list maps the bits of a register, thread or block number to bits of the index. With

        registers = [4, 5, 6, 7], threads = [0, 1, 2, 3, 8], blocks = [9]

    register r of thread t in block b holds coefficient 512 b + 256 (t / 16) + 16 r + t % 16. So a
    thread can run the butterflies of bits 4 to 7 alone, and 16 threads read 16 adjacent words.
    On a GPU the first five thread bits are a warp's lanes; on a CPU threads are iterations.

    A thread bit of -1 selects among limbs instead. Those that the tensor cores convert together lie
    in the two lowest lane bits.
  }];
  let parameters = (ins NumbersParameter<"bits">:$registers, NumbersParameter<"bits">:$threads,
                        NumbersParameter<"bits">:$blocks);
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    static constexpr int64_t kLimbBit = -1;
    static constexpr unsigned kLaneBits = 5;

    /// The columns that a block of a staged mix takes are 2^kStagedColumnBits adjacent ones.
    static constexpr unsigned kStagedColumnBits = kLaneBits;
    /// A team of its threads holds four target limbs in all those columns.
    static constexpr unsigned kTeamBits = kStagedColumnBits + 2;

    bool hasLimbsInLanes() const { return ::llvm::is_contained(getLanes(), kLimbBit); }
    unsigned getRegisterCount() const { return 1U << getRegisters().size(); }
    unsigned getThreadCount() const { return 1U << getThreads().size(); }
    ::llvm::ArrayRef<int64_t> getLanes() const { return getThreads().take_front(kLaneBits); }
    ::llvm::ArrayRef<int64_t> getWarps() const {
      return getThreads().drop_front(getLanes().size());
    }
    /// The bits of the index that register `r` contributes.
    int64_t getRegisterIndex(unsigned r) const;
  }];
}

def Tile_MatrixAttr : Tile_Attr<"Matrix", "matrix"> {
  let summary = "The constants of a mix across limbs";
  let description = [{
    Source limb i, modulo q_i, first becomes the integer y_i = [x_i factor_i + offset_i]_(q_i).
    Target limb j is then

        bias_j + sum over i of entry_(j, i) y_i + entry_(j, I) c,

    where I is the number of sources and c = [w_I + sum over i of w_i y_i]_m is a correction, with
    weights w and the modulus m at index `correctionModulus`. Without weights there is no correction, and
    without factors y is x. With digits, the sum for digit d runs over that digit's sources only,
    and each target has a bias for each digit.
  }];
  let parameters = (ins "unsigned":$sourceModulus, "unsigned":$sourceCount,
                        WordsParameter<"factors">:$factors, WordsParameter<"offsets">:$offsets,
                        "unsigned":$correctionModulus, WordsParameter<"weights">:$weights,
                        WordsParameter<"entries">:$entries, WordsParameter<"biases">:$biases);
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    unsigned getColumnCount() const { return getSourceCount() + !getWeights().empty(); }
    unsigned getTargetCount() const { return getEntries().size() / getColumnCount(); }
    uint64_t getBias(unsigned target, unsigned digit) const {
      return getBiases()[getBiases().size() / getTargetCount() * target + digit];
    }
    ::llvm::ArrayRef<uint64_t> getRow(unsigned target) const {
      return getEntries().slice(size_t(target) * getColumnCount(), getColumnCount());
    }
  }];
}

def Tile_BufferType : Tile_Type<"Buffer", "buffer"> {
  let summary = "a buffer of limbs";
  let parameters = (ins "int64_t":$limbs);
  let assemblyFormat = "`<` $limbs `>`";
}

def Tile_ViewType : Tile_Type<"View", "view"> {
  let summary = "a view of a buffer";
  let description = [{
    A `lazy` view holds words as the arithmetic of their limb left them; any other holds reduced
    residues. A view may be read through an automorphism of `coefficients` or of `evaluations`.

    Where the limbs fall into digits, a view can depend on the digit that its limb is in. With
    `otherDigits` its last axis steps over that index. With `ownDigit` it has one more stride than
    axes, and takes that index along it.

    With `repeatBits`, the buffer's limbs are 2^repeatBits times shorter than the program's, and
    each word stands for as many entries. With a `listAxis` the view is a `tile.list`.
  }];
  let parameters = (ins "unsigned":$rank, Flag<>:$lazy, Flag<>:$coefficients, Flag<>:$evaluations,
                        Flag<>:$otherDigits, Flag<>:$ownDigit,
                        DefaultValuedParameter<"unsigned", "0">:$repeatBits,
                        OptionalParameter<"std::optional<unsigned>">:$listAxis);
  let builders = [TypeBuilder<(ins "unsigned":$rank, CArg<"bool", "false">:$lazy), [{
    return $_get($_ctxt, rank, lazy, false, false, false, false, 0, std::nullopt);
  }]>];
  let assemblyFormat = "`<` struct(params) `>`";
  let extraClassDeclaration = [{
    bool isPermuted() const { return getCoefficients() || getEvaluations(); }
    /// Whether each entry is at its own index in a limb of one buffer.
    bool isPlain() const { return !isPermuted() && getRepeatBits() == 0 && !getListAxis(); }
    bool knowsDigits() const { return getOtherDigits() || getOwnDigit(); }
    /// A list's entries have no stride for its axis.
    unsigned getStrideCount() const { return getRank() + getOwnDigit() - getListAxis().has_value(); }
    /// The type of a list of views of this type.
    ViewType listedAlong(unsigned axis) const {
      return get(getContext(), getRank() + 1, getLazy(), getCoefficients(), getEvaluations(),
                 getOtherDigits(), getOwnDigit(), getRepeatBits(), axis);
    }
  }];
}

def Tile_StagingType : Tile_Type<"Staging", "staging"> {
  let summary = "the source limbs of some columns, in a block's shared memory";
  let description = [{
    It holds up to `limbs` limbs at a time, as reduced residues of `bytes` bytes. With
    `correctionBits`, the block adds their correction as one more limb. No modulus is wider than that.
  }];
  let parameters = (ins "unsigned":$limbs, "unsigned":$bytes,
                        DefaultValuedParameter<"unsigned", "0">:$correctionBits);
  let assemblyFormat = "`<` struct(params) `>`";
  let extraClassDeclaration = [{
    bool isCorrected() const { return getCorrectionBits() != 0; }
    /// The words of 8 bytes that one coefficient takes in all limbs.
    unsigned getWordCount() const { return ((getLimbs() + isCorrected()) * getBytes() + 7) / 8; }
  }];
}

def Tile_SharedType : Tile_Type<"Shared", "shared"> {
  let summary = "some bytes of a block's shared memory";
}

def Tile_TwiddlesType : Tile_Type<"Twiddles", "twiddles"> {
  let summary = "the twiddles of one phase of butterflies";
}

def Tile_FactorsType : Tile_Type<"Factors", "factors"> {
  let summary = "a constant for each limb, ready to multiply by";
}

def Tile_FinalFactorsType : Tile_Type<"FinalFactors", "final_factors"> {
  let summary = "a constant for each limb, alone and times the last inverse twiddle";
}

def Tile_TermsType : Tile_Type<"Terms", "terms"> {
  let summary = "a constant for each limb, ready to add";
}

def Tile_MatrixType : Tile_Type<"Matrix", "matrix"> {
  let summary = "what code needs to know of a matrix";
  let description = [{
    Each sum has `sources` terms of up to `bits` bits. With `digits`, the last axis of the result
    numbers groups of that many sources. `scaled` sources have factors, and `shifted` ones
    offsets too. A `copy` has one source, with the entry 1. With
    `skipsOwn`, nothing reads what a digit gives for its own limbs, so code may leave that out.
  }];
  let parameters = (ins "unsigned":$sources, "unsigned":$bits, Flag<>:$digits, Flag<>:$scaled,
                        Flag<>:$shifted, Flag<>:$corrected, Flag<>:$biased, Flag<>:$copy, Flag<>:$skipsOwn);
  let assemblyFormat = "`<` struct(params) `>`";
}

def Tile_ArrayType : Tile_Type<"Array", "array"> {
  let summary = "polynomials under consecutive moduli of the basis";
  let parameters = (ins NumbersParameter<"leading axes">:$shape, "unsigned":$firstModulus,
                        "unsigned":$limbs);
  let assemblyFormat = "`<` $shape `,` `modulus` $firstModulus `,` `limbs` $limbs `>`";
  let extraClassDeclaration = [{
    unsigned getRank() const { return getShape().size(); }
    /// The number of limbs over all axes.
    int64_t getSize() const;
  }];
}

def Tile_FragmentType : Tile_Type<"Fragment", "fragment"> {
  let summary = "one block's share of a limb";
  let parameters = (ins OptionalParameter<"LayoutAttr">:$layout);
  let assemblyFormat = "(`<` qualified($layout)^ `>`)?";
}

// What a program keeps from its first lowering to its bundle. `function` is the user's name for it.
defvar Tile_ProgramAttributes = (ins StrAttr:$function, Tile_BasisAttr:$basis,
    DenseI32ArrayAttr:$passes,
    DefaultValuedOptionalAttr<TypedArrayAttrBase<Tile_OperandAttr, "operands">, "{}">:$signature);

def Tile_Value : AnyTypeOf<[Tile_ArrayType, Tile_FragmentType]>;

#endif
