#ifndef RINGSMITH_TILE_TD
#define RINGSMITH_TILE_TD

include "dialects/Tile/TileTypes.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Tile_Op<string mnemonic, string text, list<Trait> traits = []>
    : Op<Tile_Dialect, mnemonic, traits> {
  let summary = text;
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

//===----------------------------------------------------------------------===//
// The program
//===----------------------------------------------------------------------===//

def Tile_ProgramOp : Tile_Op<"program", "The user's function, on buffers",
    [HasParent<"::mlir::ModuleOp">, IsolatedFromAbove, NoTerminator, SingleBlock]> {
  let description = [{
    The region takes a buffer for each entry of `signature`, the inputs first. `passes` has the
    index bits of each NTT pass, from the high bits down. Once words are chosen, `arithmetic` has a
    `#modarith.arithmetic` for each modulus of the basis.

    The last program of a module is the main one. Each function that it calls is a program too, which
    stands before its callers and has their basis, passes and arithmetic. Such a program has no
    `signature`, and its last buffer holds all its results, one after another.
  }];
  let arguments = !con(Tile_ProgramAttributes, (ins OptionalAttr<ArrayAttr>:$arithmetic));
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$function `on` qualified($basis) `passes` $passes attr-dict-with-keyword $region";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// What an instance supplies to a body
//===----------------------------------------------------------------------===//

def Tile_AllocOp : Tile_Op<"alloc", "A buffer for values between kernels"> {
  let results = (outs Res<Tile_BufferType, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
}

def Tile_WorkspaceOp : Tile_Op<"workspace", "The one buffer that planning leaves of all `alloc`s",
                               [HasParent<"ProgramOp">]> {
  let results = (outs Res<Tile_BufferType, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
}

def Tile_ViewOp : Tile_Op<"view", "An offset and a stride for each axis", [Pure]> {
  let description = [{
    `element` is that of the view's automorphism. Lazy views that write and read the same words
    share a `channel`, whatever buffer those end up in. `digitSize` is the limbs of a digit, if the
    view depends on digits.
  }];
  let arguments = (ins Tile_BufferType:$buffer, I64Attr:$offset, DenseI64ArrayAttr:$strides,
                       OptionalAttr<I64Attr>:$element, OptionalAttr<I64Attr>:$channel,
                       OptionalAttr<I64Attr>:$digitSize);
  let results = (outs Tile_ViewType:$result);
  let assemblyFormat = [{
    $buffer `at` $offset `by` $strides attr-dict `:` qualified(type($buffer))
    `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Tile_ListOp : Tile_Op<"list", "Views along one more axis", [Pure]> {
  let description = [{
    Each index of that axis has its own buffer, strides and automorphism, so one loop can run over
    several keys or rotations. A list is only loaded from.
  }];
  let arguments = (ins Variadic<Tile_ViewType>:$entries);
  let results = (outs Tile_ViewType:$result);
  let hasVerifier = 1;
}

def Tile_StagingOp : Tile_Op<"staging", "Joins the instances of one staged mix"> {
  let description = [{
    Instances of the shape `sources` write its limbs, in their order in the launch, and instances of
    the shape `targets` in the same launch read it. A block runs all of them on its columns, so the
    limbs never reach global memory.
  }];
  let results = (outs Res<Tile_StagingType, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
}

def Tile_ConstantsOp : Tile_Op<"constants", "A residue for each limb", [Pure]> {
  let arguments = (ins DenseI64ArrayAttr:$values);
  let results = (outs AnyTypeOf<[Tile_FactorsType, Tile_FinalFactorsType, Tile_TermsType]>:$result);
  let assemblyFormat = "custom<Words>($values) attr-dict `:` type($result)";
}

def Tile_MatrixOp : Tile_Op<"matrix", "The constants of a mix", [Pure]> {
  let arguments = (ins Tile_MatrixAttr:$value);
  let results = (outs Tile_MatrixType:$result);
  let assemblyFormat = "qualified($value) `as` qualified(type($result)) attr-dict";
}

//===----------------------------------------------------------------------===//
// Operations on arrays and fragments
//===----------------------------------------------------------------------===//

def Tile_LoadOp : Tile_Op<"load", "Reads a view"> {
  let description = "A `streaming` access tells the cache that the words will not be needed again.";
  let arguments = (ins Arg<Tile_ViewType, "", [MemRead]>:$view, UnitAttr:$streaming);
  let results = (outs Tile_Value:$result);
}

def Tile_StoreOp : Tile_Op<"store", "Writes a view"> {
  let description = "Until buffers are planned, each word is written once, before any is read.";
  let arguments = (ins Arg<Tile_ViewType, "", [MemWrite]>:$view, Tile_Value:$value,
                       UnitAttr:$streaming);
  let hasVerifier = 1;
}

def Tile_MixOp : Tile_Op<"mix", "Multiplies the limbs of a view by a matrix"> {
  let description = "With a buffer for the `entries`, a block on tensor cores first fetches them all.";
  let arguments = (ins Arg<Tile_ViewType, "", [MemRead]>:$view, Tile_MatrixType:$matrix,
                       Optional<Tile_SharedType>:$entries);
  let results = (outs Tile_Value:$result);
  let hasVerifier = 1;
}

def Tile_DepositOp : Tile_Op<"deposit", "Writes source limbs for a staged mix"> {
  let arguments = (ins Arg<Tile_StagingType, "", [MemWrite]>:$staging, Tile_Value:$value);
}

def Tile_StagedMixOp : Tile_Op<"staged_mix", "A mix whose sources lie in shared memory"> {
  let description = "The sources are scaled already. All mixes of one staging have one correction.";
  let arguments = (ins Arg<Tile_StagingType, "", [MemRead]>:$staging, Tile_MatrixType:$matrix);
  let results = (outs Tile_Value:$result);
  let hasVerifier = 1;
}

def Tile_StagesOp : Tile_Op<"stages", "The butterflies of index bits `low` to `high` - 1",
                            [Pure, AttrSizedOperandSegments]> {
  let description = [{
    A forward transform runs from the high bit down, with Cooley-Tukey butterflies, and an inverse
    from the low bit up, with Gentleman-Sande ones. Several values share their twiddles. The stage
    that ends an inverse transform also multiplies each value by its factors, which hold 1/N.
    A `truncated` transform leaves out the stage of bit 0. Without `twiddles`, each thread reads its
    own from the table when it needs them.
  }];
  let arguments = (ins Variadic<Tile_Value>:$inputs, Variadic<Tile_FinalFactorsType>:$factors,
                       I32Attr:$low, I32Attr:$high, UnitAttr:$inverse, UnitAttr:$truncated,
                       Optional<Tile_TwiddlesType>:$twiddles);
  let results = (outs Variadic<Tile_Value>:$outputs);
  let extraClassDeclaration = [{
    unsigned getStageCount() { return getHigh() - std::max<unsigned>(getLow(), getTruncated()); }
  }];
  let assemblyFormat = [{
    (`inverse` $inverse^)? $low `to` $high `of` $inputs (`times` $factors^)?
    (`by` $twiddles^)? attr-dict `:` type($inputs) `->` type($outputs)
  }];
  let hasVerifier = 1;
}

def Tile_Map : NativeOpTrait<"Map"> {
  let cppNamespace = "::ringsmith::tile";
}

class Tile_MapOp<string mnemonic, string text, dag operands, Trait types>
    : Tile_Op<mnemonic, text, [Pure, Tile_Map, types]> {
  let arguments = operands;
  let results = (outs Tile_Value:$result);
  let assemblyFormat = "operands attr-dict `:` type($result)";
}

defvar Binary = (ins Tile_Value:$lhs, Tile_Value:$rhs);
defvar LikeInput = AllTypesMatch<["input", "result"]>;

def Tile_AddOp : Tile_MapOp<"add", "The pointwise sum", Binary, SameOperandsAndResultType>;
def Tile_SubOp : Tile_MapOp<"sub", "The pointwise difference", Binary, SameOperandsAndResultType>;
def Tile_NegOp : Tile_MapOp<"neg", "The negative", (ins Tile_Value:$input),
                            SameOperandsAndResultType>;
def Tile_MulOp : Tile_MapOp<"mul", "The pointwise product",
                            !con(Binary, (ins UnitAttr:$divided, UnitAttr:$pairs)),
                            SameOperandsAndResultType> {
  let description = [{
    If `divided`, a limb with Montgomery products keeps that method's factor 2^-W. With `pairs`, two
    adjacent entries are one value, a polynomial of degree 1 as a truncated transform leaves it.
  }];
}
def Tile_ScaleOp : Tile_MapOp<"scale", "Multiplies each limb by a constant",
                              (ins Tile_Value:$input, Tile_FactorsType:$constants,
                                   UnitAttr:$montgomeryFixup), LikeInput> {
  let description = [{
    A `montgomeryFixup` makes up for the factor that `divided` products before it kept. In a limb
    whose products are not Montgomery's its constant is 1, and it emits no code.
  }];
  let assemblyFormat = "$input `,` $constants attr-dict `:` type($result)";
}
def Tile_OffsetOp : Tile_MapOp<"offset", "Adds a constant to each limb's entries",
                               (ins Tile_Value:$input, Tile_TermsType:$constants), LikeInput> {
  let assemblyFormat = "$input `,` $constants attr-dict `:` type($result)";
}

def Tile_SumOp : Tile_Op<"sum", "The sum of an array along its last leading axis", [Pure]> {
  let arguments = (ins Tile_ArrayType:$input);
  let results = (outs Tile_ArrayType:$result);
  let hasVerifier = 1;
}

def Tile_LoopOp : Tile_Op<"loop", "Runs along one more axis, and sums the fragments it yields",
                          [RecursiveMemoryEffects, SingleBlock]> {
  let description = "With `turns`, the extent is that number in every instance, and the loop is unrolled.";
  let arguments = (ins I32:$extent, OptionalAttr<I32Attr>:$turns);
  let results = (outs Variadic<Tile_FragmentType>:$sums);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$extent $region attr-dict `:` type($sums)";
}

def Tile_YieldOp : Tile_Op<"yield", "The terms of one turn of a loop",
                           [Pure, Terminator, HasParent<"LoopOp">]> {
  let arguments = (ins Variadic<Tile_FragmentType>:$terms);
  let assemblyFormat = "$terms attr-dict `:` type($terms)";
  let hasVerifier = 1;
}

def Tile_WaitOp : Tile_Op<"wait", "Waits for the launch before this one"> {
  let description = [{
    What comes before it in a body writes nothing, and reads only what earlier launches than that
    one have finished. A body without it waits at its start. In a loop it waits in the last turn only.
  }];
  let assemblyFormat = "attr-dict";
}

def Tile_ExchangeOp : Tile_Op<"exchange", "The same fragment in another layout", [Pure]> {
  let description = "On a GPU, an exchange that is not made of `shuffles` becomes a put and a get.";
  let arguments = (ins Tile_FragmentType:$input, UnitAttr:$shuffles);
  let results = (outs Tile_FragmentType:$result);
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// A GPU block's shared memory
//===----------------------------------------------------------------------===//

def Tile_SharedOp : Tile_Op<"shared", "A buffer in shared memory", [HasParent<"BodyOp">]> {
  let arguments = (ins I64Attr:$bytes, I64Attr:$offset);
  let results = (outs Res<Tile_SharedType, "", [MemAlloc]>:$result);
  let assemblyFormat = "$bytes `at` $offset attr-dict";
}

def Tile_PutOp : Tile_Op<"put", "Writes a fragment where the threads of another layout will get it"> {
  let arguments = (ins Arg<Tile_SharedType, "", [MemWrite]>:$buffer, Tile_FragmentType:$value,
                       Tile_LayoutAttr:$reader);
  let assemblyFormat = [{
    $value `for` qualified($reader) `in` $buffer attr-dict `:` qualified(type($value))
  }];
}

def Tile_GetOp : Tile_Op<"get", "Reads the fragment of the last put"> {
  let arguments = (ins Arg<Tile_SharedType, "", [MemRead]>:$buffer);
  let results = (outs Tile_FragmentType:$result);
  let assemblyFormat = "$buffer attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
  let extraClassDeclaration = "PutOp getPut();";
}

def Tile_Reach : I32EnumAttr<"Reach", "the threads among which words move", [
    I32EnumAttrCase<"Warp", 0, "warp">,
    I32EnumAttrCase<"Block", 1, "block">,
    I32EnumAttrCase<"Cluster", 2, "cluster">
  ]> {
  let cppNamespace = "::ringsmith::tile";
}

def Tile_SyncOp : Tile_Op<"sync", "A barrier, which orders the accesses of the threads that meet"> {
  let arguments = (ins Tile_Reach:$reach);
  let assemblyFormat = "$reach attr-dict";
}

def Tile_TwiddlesOp : Tile_Op<"twiddles", "The twiddles of index bits `low` to `high` - 1",
                              [HasParent<"BodyOp">]> {
  let description = [{
    All of a block's transforms share them. They are kept in a `buffer`, or `inRegisters`, or are
    read at each use by one lane that `shuffles` them to its neighbours. If `generated`, they are
    products of a table that all blocks share and a factor for the block.

    An arithmetic whose twiddles do not fit the buffer, or two registers, reads them from the table.
  }];
  let arguments = (ins Tile_LayoutAttr:$layout, I32Attr:$low, I32Attr:$high, UnitAttr:$inverse,
                       Optional<Tile_SharedType>:$buffer, UnitAttr:$inRegisters, UnitAttr:$shuffles,
                       UnitAttr:$generated);
  let results = (outs Tile_TwiddlesType:$result);
  let assemblyFormat = [{
    (`inverse` $inverse^)? $low `to` $high `for` qualified($layout) (`in` $buffer^)? attr-dict
  }];
}

def Tile_FetchOp : Tile_Op<"fetch", "Starts to copy a fragment to shared memory"> {
  let description = [{
    In a loop it copies what the next turn loads from `views[0]`, and in the last turn what follows
    the loop from `views[1]`, if anything. Before a loop it copies for the first turn. Each view has
    the layout that will receive it, and says whether it is streaming.
  }];
  let arguments = (ins Arg<Tile_SharedType, "", [MemWrite]>:$buffer,
                       Arg<Variadic<Tile_ViewType>, "", [MemRead]>:$views,
                       TypedArrayAttrBase<Tile_LayoutAttr, "layouts">:$layouts,
                       DenseBoolArrayAttr:$streaming, UnitAttr:$nextTurn);
  let assemblyFormat = "$views `to` $buffer attr-dict `:` type($views)";
}

def Tile_AwaitFetchesOp : Tile_Op<"await_fetches",
                                  "Waits for the thread's fetches but the newest few"> {
  let arguments = (ins I32Attr:$pending);
  let assemblyFormat = "`but` $pending attr-dict";
}

def Tile_ReceiveOp : Tile_Op<"receive", "Reads the fragment of a view that has been fetched"> {
  let arguments = (ins Tile_ViewType:$view, Arg<Tile_SharedType, "", [MemRead]>:$buffer);
  let results = (outs Tile_FragmentType:$result);
  let assemblyFormat = [{
    $view `from` $buffer attr-dict `:` qualified(type($view)) `->` qualified(type($result))
  }];
}

//===----------------------------------------------------------------------===//
// Bodies and launches
//===----------------------------------------------------------------------===//

def Tile_ShapeKind : I32Enum<"ShapeKind", "what a block's tile must hold", [
    I32EnumCase<"Routine", 0, "routine">,     // whatever the routine's own dialect lays out
    I32EnumCase<"Mix", 1, "mix">,             // all source limbs of some coefficients
    I32EnumCase<"Pointwise", 2, "pointwise">, // any coefficients of one limb
    I32EnumCase<"Pass", 3, "pass">,           // the index bits of one NTT pass, in one limb
    I32EnumCase<"Sources", 4, "sources">,     // whole columns, of a limb for each warp
    I32EnumCase<"Targets", 5, "targets">      // whole columns, of a limb for each lane of a quad
  ]> {
  let cppNamespace = "::ringsmith::tile";
}

def Tile_ShapeAttr : Tile_Attr<"Shape", "shape"> {
  let summary = "The shape of a block's tile. Only work of one shape can share a launch.";
  let description = [{
    `#tile.shape<pass 0>` is the tile of the first NTT pass, that of the high bits. The shapes
    `sources` and `targets` are the two halves of a staged mix, and do share a launch.
  }];
  let parameters = (ins EnumParameter<Tile_ShapeKind>:$kind,
                        OptionalParameter<"std::optional<unsigned>">:$pass);
  let builders = [AttrBuilder<(ins "ShapeKind":$kind), [{
    return $_get($_ctxt, kind, std::nullopt);
  }]>];
  let assemblyFormat = "`<` $kind ($pass^)? `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    bool is(ShapeKind kind) const { return getKind() == kind; }
  }];
}

def Tile_BodyOp : Tile_Op<"body", "The work of one block",
                          [Symbol, IsolatedFromAbove, NoTerminator, SingleBlock]> {
  let description = [{
    The grid covers `rank` leading axes and the limbs. A body of the shape `mix` walks all limbs
    itself, so that it reads the sources of its mixes once. `registerCap` limits a thread's
    registers on a GPU. The threads of a layout are those of a `cluster` of blocks, and each cluster
    takes `repeat` polynomials in turn.

    Once kernels are formed, the body is part of one `kernel` only. A schedule knows a body that
    walks the limbs by its `mixNumber`.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, I32Attr:$rank, Tile_ShapeAttr:$shape,
                       OptionalAttr<I32Attr>:$registerCap,
                       DefaultValuedOptionalAttr<I32Attr, "1">:$cluster,
                       DefaultValuedOptionalAttr<I32Attr, "1">:$repeat,
                       OptionalAttr<StrAttr>:$kernel, OptionalAttr<I32Attr>:$mixNumber);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$sym_name `rank` $rank `shape` $shape attr-dict-with-keyword $region";
  let extraClassDeclaration = [{
    bool isStaged() { return getShape().is(ShapeKind::Sources) || getShape().is(ShapeKind::Targets); }
    bool walksLimbs() { return getShape().is(ShapeKind::Mix); }
    /// The end of the shared memory that its buffers take.
    int64_t getSharedBytes();
    /// Any of the body's layouts. They all have the same blocks and the same number of threads.
    LayoutAttr getAnyLayout();
  }];
}

def Tile_LaunchOp : Tile_Op<"launch", "Instances that run side by side, as one kernel",
                            [NoTerminator, SingleBlock]> {
  let description = "Once buffers are planned, `after` lists the launches that it waits for.";
  let arguments = (ins OptionalAttr<DenseI32ArrayAttr>:$after);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "(`after` $after^)? $region attr-dict";
}

def Tile_InstanceOp : Tile_Op<"instance", "A body, over the axes and limbs of an array",
    [HasParent<"LaunchOp">, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let description = "It leaves the first `skipped` limbs to other instances.";
  let arguments = (ins FlatSymbolRefAttr:$callee, TypeAttrOf<Tile_ArrayType>:$domain,
                       Variadic<AnyType>:$bindings,
                       DefaultValuedOptionalAttr<I32Attr, "0">:$skipped);
  let assemblyFormat = "$callee `(` $bindings `)` `over` $domain attr-dict `:` type($bindings)";
  let extraClassDeclaration = [{
    /// Those of the limbs that it works on.
    auto getModulusIndices() {
      unsigned first = getDomain().getFirstModulus();
      return ::llvm::seq(first + getSkipped(), first + getDomain().getLimbs());
    }
    /// The operation that supplies an argument of the body.
    template <typename Op>
    Op boundTo(::mlir::Value argument) {
      unsigned number = ::mlir::cast<::mlir::BlockArgument>(argument).getArgNumber();
      return getBindings()[number].getDefiningOp<Op>();
    }
  }];
}

def Tile_CallOp : Tile_Op<"call", "A routine or a program, on views of buffers",
                          [IsolatedFromAbove, SingleBlock]> {
  let description = [{
    It runs either the program whose function is `callee`, or another dialect's routine, whose region
    it holds. `limbs` is how far that reaches from the start of each view, the output first.
  }];
  let arguments = (ins Tile_ViewType:$output, Variadic<Tile_ViewType>:$inputs,
                       DenseI64ArrayAttr:$limbs, OptionalAttr<StrAttr>:$callee);
  let regions = (region MaxSizedRegion<1>:$region);
  let assemblyFormat = "($callee^ `on`)? operands attr-dict `:` type(operands) ($region^)?";
  let extraClassDeclaration = [{
    /// The program that it calls, if any.
    ProgramOp getProgram();
  }];
  let hasVerifier = 1;
}

#endif
