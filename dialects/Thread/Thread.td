#ifndef RINGSMITH_THREAD_TD
#define RINGSMITH_THREAD_TD

include "dialects/Tile/TileTypes.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Thread_Dialect : Dialect {
  let name = "thread";
  let cppNamespace = "::ringsmith::thread";
  let summary = "The code of one thread, and the plan that launches it";
  let description = [{
    A kernel is the code of one GPU thread: addresses are integers, barriers are explicit, and
    arithmetic is in `modarith` or `arith`. The same kernel serves a GPU, a CPU and the emulator,
    which is why MLIR's `gpu` dialect is not used: on the host, passes wrap it in loops over threads.

    The plan is the list of launches in the form that the runtime takes, with plain words for
    arguments.
  }];
  let dependentDialects = ["::ringsmith::tile::TileDialect"];
  let useDefaultAttributePrinterParser = 1;
  // On an scf.for of a host kernel: its induction variable is the thread's number.
  let discardableAttrs = (ins "::mlir::UnitAttr":$loop);
}

class Thread_Op<string mnemonic, string text, list<Trait> traits = []>
    : Op<Thread_Dialect, mnemonic, traits> {
  let summary = text;
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

def Thread_Bits : AnyTypeOf<[I32, I64]>;
// Once the threads of a CPU's vector run as one, a value that differs among them is a vector.
def Thread_Wide : AnyTypeOf<[I64, VectorOfNonZeroRankOf<[I64]>]>;

//===----------------------------------------------------------------------===//
// The plan
//===----------------------------------------------------------------------===//

def Thread_FactsAttr : AttrDef<Thread_Dialect, "Facts"> {
  let mnemonic = "facts";
  let summary = "What a launch does and what that should cost, for `inspect` and the tuner";
  let description = [{
    `operations` and `arithmetic` are phrases for people. `bytes` counts reads and writes of global
    memory, and `work` is arithmetic in the unit of the device's costs.
  }];
  let parameters = (ins "::mlir::ArrayAttr":$operations, "::mlir::ArrayAttr":$arithmetic,
                        OptionalParameter<"std::optional<unsigned>">:$pass, "int64_t":$butterflies,
                        "int64_t":$bytes, "int64_t":$work, Flag<>:$multiplies, Flag<>:$mixes,
                        Flag<>:$tensorCores);
  let assemblyFormat = "`<` struct(params) `>`";
}

def Thread_CallAttr : AttrDef<Thread_Dialect, "Call"> {
  let mnemonic = "call";
  let summary = "The run of dispatches that one call of a function became, for `inspect`";
  let description = "Its numbers leave the set-up launches out, as those in `after` do.";
  let parameters = (ins "::mlir::StringAttr":$function, "unsigned":$first, "unsigned":$count);
  let assemblyFormat = "`<` struct(params) `>`";
}

def Thread_PlanOp : Thread_Op<"plan", "The launches of a program, and the memory that they need",
    [HasParent<"::mlir::ModuleOp">, IsolatedFromAbove, NoTerminator, SingleBlock]> {
  let description = [{
    The first attributes are those of the `tile.program`. The tables are one allocation that starts
    with `constants` and goes on with `twiddleBytes` that set-up launches fill. `mixes` counts the
    bodies that walked the limbs, for each of which a schedule has a choice. Each of the `calls` comes
    before those that it makes itself.
  }];
  let arguments = !con(Tile_ProgramAttributes,
                       (ins ArrayAttr:$arithmetic, DenseI64ArrayAttr:$constants,
                            I64Attr:$twiddleBytes, I64Attr:$workspaceBytes, I64Attr:$mixes,
                            DefaultValuedOptionalAttr<TypedArrayAttrBase<Thread_CallAttr, "calls">,
                                                      "{}">:$calls));
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$function `on` qualified($basis) `passes` $passes attr-dict-with-keyword $region";
}

def Thread_DispatchOp : Thread_Op<"dispatch", "A launch of a kernel",
    [HasParent<"PlanOp">, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let description = [{
    Argument i is `words[i]`, plus the address of buffer `bases[i]` unless that is kNumber. Buffers
    are the operands, by number, and kWorkspace and kTables. The grid counts clusters.

    A dispatch without `facts` is a set-up launch, which runs once when the program is loaded.
    `after` lists the dispatches to wait for, and its numbers leave the set-up launches out.
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, DenseI64ArrayAttr:$grid, DenseI32ArrayAttr:$bases,
                       DenseI64ArrayAttr:$words, DenseI32ArrayAttr:$after,
                       OptionalAttr<Thread_FactsAttr>:$facts);
  let assemblyFormat = "$kernel `grid` $grid attr-dict";
  let extraClassDeclaration = [{
    static constexpr int kNumber = -1;
    static constexpr int kWorkspace = -2;
    static constexpr int kTables = -3;

    bool isSetup() { return !getFacts(); }
  }];
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

class Thread_Count<string default> : DefaultValuedOptionalAttr<I64Attr, default>;

def Thread_KernelOp : Thread_Op<"kernel", "The code that each thread of a launch runs",
    [Symbol, IsolatedFromAbove, SingleBlockImplicitTerminator<"ReturnOp">]> {
  let description = [{
    A block has `threads` threads and `sharedBytes` of shared memory, and `cluster` blocks run
    together. `registerCap` limits a thread's registers on a GPU. A kernel that `awaits` holds a
    `thread.await`, and so may start before the launch before it ends.

    On a CPU, `lanes` adjacent threads run as one vector. Once a host kernel loops over its threads,
    `scratchBytes` is the memory that one call needs.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, I64Attr:$threads, Thread_Count<"1">:$cluster,
                       Thread_Count<"0">:$argumentCount, Thread_Count<"0">:$sharedBytes,
                       Thread_Count<"0">:$registerCap, Thread_Count<"1">:$lanes,
                       OptionalAttr<I64Attr>:$scratchBytes, UnitAttr:$awaits);
  let regions = (region SizedRegion<1>:$region);
  let builders = [OpBuilder<(ins "::llvm::StringRef":$name, "int64_t":$threads)>];
  let assemblyFormat = "$sym_name `threads` $threads attr-dict-with-keyword $region";
}

def Thread_ReturnOp : Thread_Op<"return", "The end of a kernel",
                                [Pure, Terminator, HasParent<"KernelOp">]> {
  let assemblyFormat = "attr-dict";
}

//===----------------------------------------------------------------------===//
// What a thread does
//===----------------------------------------------------------------------===//

def Thread_ThreadIdOp : Thread_Op<"id", "The thread's number in its cluster", [Pure]> {
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict";
}

def Thread_BlockIdOp : Thread_Op<"block_id", "The cluster's position in the grid", [Pure]> {
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<2>]>:$axis);
  let results = (outs I32:$result);
  let assemblyFormat = "$axis attr-dict";
}

def Thread_ArgumentOp : Thread_Op<"argument", "The launch's arguments at a byte offset",
                              [NoMemoryEffect]> {
  let arguments = (ins I32:$base, I32Attr:$offset);
  let results = (outs Thread_Bits:$result);
  let assemblyFormat = "$base `+` $offset attr-dict `:` type($result)";
}

def Thread_LookupOp : Thread_Op<"lookup", "An entry of a public table in constant memory",
                            [NoMemoryEffect]> {
  let arguments = (ins I32:$index, DenseI64ArrayAttr:$table);
  let results = (outs Thread_Bits:$result);
  let assemblyFormat = "$index `in` custom<Words>($table) attr-dict `:` type($result)";
}

def Thread_ReverseOp : Thread_Op<"reverse", "The 32 bits in reverse order", [Pure]> {
  let arguments = (ins I32:$input);
  let results = (outs I32:$result);
  let assemblyFormat = "$input attr-dict";
}

def Thread_Space : I32EnumAttr<"Space", "a kind of memory", [
    I32EnumAttrCase<"Global", 0, "global">,
    I32EnumAttrCase<"Table", 1, "table">,   // global, and not written once the program is loaded
    I32EnumAttrCase<"Shared", 2, "shared">, // addressed from 0
    I32EnumAttrCase<"Peer", 3, "peer">,     // the shared memory of block address / kPeerStride
    I32EnumAttrCase<"Spill", 4, "spill">    // on the host: what threads keep across barriers
  ]> {
  let cppNamespace = "::ringsmith::thread";
}

def Thread_ReadOp : Thread_Op<"read", "Reads adjacent words in one access", [MemoryEffects<[MemRead]>]> {
  let description = [{
    A GPU's cache evicts the lines of a `streaming` access first. An `early` read comes before the
    kernel's `await` and must stay there. One of global memory must not trust the first-level cache.
  }];
  let arguments = (ins Thread_Space:$space, Thread_Bits:$address, I64Attr:$offset,
                       UnitAttr:$streaming, UnitAttr:$early);
  let results = (outs Variadic<AnyType>:$words);
  let assemblyFormat = "$space $address `+` $offset attr-dict `:` type($address) `->` type($words)";
}

def Thread_WriteOp : Thread_Op<"write", "Writes adjacent words in one access",
                           [MemoryEffects<[MemWrite]>, AttrSizedOperandSegments]> {
  let description = [{
    With a `mask`, only the threads in which it holds write. Unlike a branch, it gives no back end a
    reason to move the work that leads to the words.
  }];
  let arguments = (ins Thread_Space:$space, Thread_Bits:$address, I64Attr:$offset,
                       Variadic<AnyType>:$words, Optional<I1>:$mask, UnitAttr:$streaming);
  let builders = [OpBuilder<(ins "Space":$space, "::mlir::Value":$address, "int64_t":$offset,
                                 "::mlir::ValueRange":$words), [{
    build($_builder, $_state, space, address, offset, words, ::mlir::Value());
  }]>];
  let assemblyFormat = [{
    $space $address `+` $offset `,` $words (`if` $mask^)? attr-dict
    `:` type($address) `,` type($words)
  }];
}

def Thread_PrefetchOp : Thread_Op<"prefetch", "Asks a CPU's cache for a global address"> {
  let arguments = (ins I64:$address, I64Attr:$offset);
  let assemblyFormat = "$address `+` $offset attr-dict";
}

def Thread_CopyOp : Thread_Op<"copy", "Starts a group of copies from global to shared memory"> {
  let description = [{
    Each copy moves 16 bytes. Copy i reads at `source` + `offsets[i]`, and writes at `target` + 16 i
    times the threads of the block. A group may be empty.
  }];
  let arguments = (ins I64:$source, DenseI64ArrayAttr:$offsets, I32:$target, UnitAttr:$streaming);
  let assemblyFormat = "$source `+` $offsets `to` $target attr-dict";
  let extraClassDeclaration = "static constexpr unsigned kBytes = 16, kMaxPending = 8;";
}

def Thread_AwaitCopiesOp : Thread_Op<"await_copies",
                                     "Waits for the thread's groups of copies but the newest few"> {
  let arguments = (ins I32Attr:$pending);
  let assemblyFormat = "`but` $pending attr-dict";
}

def Thread_Scope : I32EnumAttr<"Scope", "the threads that meet", [
    I32EnumAttrCase<"Lanes", 0, "lanes">, // on the host: a warp's lanes meet, and order nothing
    I32EnumAttrCase<"Warp", 1, "warp">,
    I32EnumAttrCase<"Block", 2, "block">,
    I32EnumAttrCase<"Cluster", 3, "cluster">
  ]> {
  let cppNamespace = "::ringsmith::thread";
}

def Thread_BarrierOp : Thread_Op<"barrier", "Waits for the other threads, and orders their accesses"> {
  let description = "On a CPU, `threads` says that only aligned runs of that many need to meet.";
  let arguments = (ins Thread_Scope:$scope, OptionalAttr<I64Attr>:$threads);
  let builders = [OpBuilder<(ins "Scope":$scope), [{ build($_builder, $_state, scope, {}); }]>];
  let assemblyFormat = "$scope attr-dict";
}

def Thread_AwaitOp : Thread_Op<"await", "Waits for the launches before this one"> {
  let description = [{
    Before it, a thread may read only what the launch before this one does not write, and may write
    no global memory. That launch started its own successor only after its own wait.
  }];
  let assemblyFormat = "attr-dict";
}

def Thread_ShuffleOp : Thread_Op<"shuffle", "The words that another lane of the warp has"> {
  let arguments = (ins I32:$lane, Variadic<Thread_Bits>:$words);
  let results = (outs Variadic<Thread_Bits>:$received);
}

def Thread_SwapOp : Thread_Op<"swap", "Swaps a register bit with a bit of a vector's lane number",
                          [Pure, SameOperandsAndResultType]> {
  let description = "Of two lanes that differ in `bit`, the lower trades its `y` for the other's `x`.";
  let arguments = (ins Thread_Bits:$x, Thread_Bits:$y, I32Attr:$bit);
  let results = (outs Thread_Bits:$newX, Thread_Bits:$newY);
  let assemblyFormat = "$x `,` $y `at` $bit attr-dict `:` type($x)";
}

def Thread_MultiplyAddOp : Thread_Op<"multiply_add", "A product of parts of words, and a sum",
                                 [Pure, SameOperandsAndResultType]> {
  let description = [{
    Multiplies the low `bits` bits of x and y, 32, 52 or 64 of them, and adds to `sum`. A product of
    32 bits is added whole. Of a wider one, the low `bits` bits are added, or of 52 the `high` ones.
  }];
  let arguments = (ins Thread_Wide:$sum, Thread_Wide:$x, Thread_Wide:$y, I32Attr:$bits, UnitAttr:$high);
  let results = (outs Thread_Wide:$result);
  let assemblyFormat = "(`high` $high^)? $bits `of` operands attr-dict `:` type($result)";
}

def Thread_CrossHighOp : Thread_Op<"cross_high", "The top 33 bits of the middle of a product",
                                   [Pure, SameOperandsAndResultType]> {
  let description = "In halves of 32 bits: floor((high(x) low(y) + low(x) high(y)) / 2^32).";
  let arguments = (ins I64:$x, I64:$y);
  let results = (outs I64:$result);
  let assemblyFormat = "operands attr-dict";
}

def Thread_MmaOp : Thread_Op<"mma", "A warp's product of byte matrices, 16xK by Kx8, plus sums"> {
  let description = [{
    K is 16 or 32, and the operands are spread over the lanes as in PTX's mma.m16n8kK on u8: K/8
    words of the left matrix, K/16 of the right, and four sums.
  }];
  let arguments = (ins Variadic<I32>:$words);
  let results = (outs Variadic<I32>:$sums);
  let hasVerifier = 1;
  let extraClassDeclaration = "unsigned getRightCount() { return (getWords().size() - 4) / 3; }";
}

def Thread_CheckOp : Thread_Op<"check", "Reports a fault unless the condition holds"> {
  let arguments = (ins I1:$condition);
  let assemblyFormat = "$condition attr-dict";
}

#endif
