// The code of one thread, and the plan in the form that the runtime takes. Part of Tile.td.

def Tile_Bits : AnyTypeOf<[I32, I64]>;
// Once the threads of a CPU's vector run as one, a value that differs among them is a vector.
def Tile_Wide : AnyTypeOf<[I64, VectorOfNonZeroRankOf<[I64]>]>;

def Tile_DispatchOp : Tile_Op<"dispatch", "A launch of a kernel",
                              [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let description = [{
    Argument i is `words[i]`, plus the address of buffer `bases[i]` unless that is kNumber. Buffers
    are the operands, by number, and kWorkspace and kTables. A `setup` dispatch runs once, when the
    program is loaded. `after` counts the others only. The grid counts clusters.
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, DenseI64ArrayAttr:$grid, DenseI32ArrayAttr:$bases,
                       DenseI64ArrayAttr:$words, DenseI32ArrayAttr:$after, DictionaryAttr:$facts,
                       UnitAttr:$setup);
  let assemblyFormat = "$kernel `grid` $grid attr-dict";
  let extraClassDeclaration = [{
    static constexpr int kNumber = -1;
    static constexpr int kWorkspace = -2;
    static constexpr int kTables = -3;
  }];
}

def Tile_ThreadIdOp : Tile_Op<"thread_id", "The thread's number in its cluster", [Pure]> {
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict";
}

def Tile_BlockIdOp : Tile_Op<"block_id", "The cluster's position in the grid", [Pure]> {
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<2>]>:$axis);
  let results = (outs I32:$result);
  let assemblyFormat = "$axis attr-dict";
}

def Tile_ArgumentOp : Tile_Op<"argument", "The launch's arguments at a byte offset",
                              [NoMemoryEffect]> {
  let arguments = (ins I32:$base, I32Attr:$offset);
  let results = (outs Tile_Bits:$result);
  let assemblyFormat = "$base `+` $offset attr-dict `:` type($result)";
}

def Tile_LookupOp : Tile_Op<"lookup", "An entry of a public table in constant memory",
                            [NoMemoryEffect]> {
  let arguments = (ins I32:$index, DenseI64ArrayAttr:$table);
  let results = (outs Tile_Bits:$result);
  let assemblyFormat = "$index `in` custom<Words>($table) attr-dict `:` type($result)";
}

def Tile_ReverseOp : Tile_Op<"reverse", "The 32 bits in reverse order", [Pure]> {
  let arguments = (ins I32:$input);
  let results = (outs I32:$result);
  let assemblyFormat = "$input attr-dict";
}

def Tile_Space : I32EnumAttr<"Space", "a kind of memory", [
    I32EnumAttrCase<"Global", 0, "global">,
    I32EnumAttrCase<"Table", 1, "table">,   // global, and not written once the program is loaded
    I32EnumAttrCase<"Shared", 2, "shared">, // addressed from 0
    I32EnumAttrCase<"Peer", 3, "peer">,     // the shared memory of block address / kPeerStride
    I32EnumAttrCase<"Spill", 4, "spill">    // on the host: what threads keep across barriers
  ]> {
  let cppNamespace = "::ringsmith::tile";
}

def Tile_ReadOp : Tile_Op<"read", "Reads adjacent words in one access", [MemoryEffects<[MemRead]>]> {
  let arguments = (ins Tile_Space:$space, Tile_Bits:$address, I64Attr:$offset);
  let results = (outs Variadic<AnyType>:$words);
  let assemblyFormat = "$space $address `+` $offset attr-dict `:` type($address) `->` type($words)";
}

def Tile_WriteOp : Tile_Op<"write", "Writes adjacent words in one access",
                           [MemoryEffects<[MemWrite]>]> {
  let arguments = (ins Tile_Space:$space, Tile_Bits:$address, I64Attr:$offset,
                       Variadic<AnyType>:$words);
  let assemblyFormat = [{
    $space $address `+` $offset `,` $words attr-dict `:` type($address) `,` type($words)
  }];
}

def Tile_PrefetchOp : Tile_Op<"prefetch", "Asks a CPU's cache for a global address"> {
  let arguments = (ins I64:$address, I64Attr:$offset);
  let assemblyFormat = "$address `+` $offset attr-dict";
}

def Tile_Scope : I32EnumAttr<"Scope", "the threads that meet", [
    I32EnumAttrCase<"Lanes", 0, "lanes">, // on the host: a warp's lanes meet, and order nothing
    I32EnumAttrCase<"Warp", 1, "warp">,
    I32EnumAttrCase<"Block", 2, "block">,
    I32EnumAttrCase<"Cluster", 3, "cluster">
  ]> {
  let cppNamespace = "::ringsmith::tile";
}

def Tile_BarrierOp : Tile_Op<"barrier", "Waits for the other threads, and orders their accesses"> {
  let description = "On a CPU, `threads` says that only aligned runs of that many need to meet.";
  let arguments = (ins Tile_Scope:$scope, OptionalAttr<I64Attr>:$threads);
  let builders = [OpBuilder<(ins "Scope":$scope), [{ build($_builder, $_state, scope, {}); }]>];
  let assemblyFormat = "$scope attr-dict";
}

def Tile_AwaitOp : Tile_Op<"await", "Waits for the launches before this one"> {
  let description = "Before it, a thread may read arguments and tables only.";
  let assemblyFormat = "attr-dict";
}

def Tile_ShuffleOp : Tile_Op<"shuffle", "The words that another lane of the warp has"> {
  let arguments = (ins I32:$lane, Variadic<Tile_Bits>:$words);
  let results = (outs Variadic<Tile_Bits>:$received);
}

def Tile_SwapOp : Tile_Op<"swap", "Swaps a register bit with a bit of a vector's lane number",
                          [Pure, SameOperandsAndResultType]> {
  let description = "Of two lanes that differ in `bit`, the lower trades its `y` for the other's `x`.";
  let arguments = (ins Tile_Bits:$x, Tile_Bits:$y, I32Attr:$bit);
  let results = (outs Tile_Bits:$newX, Tile_Bits:$newY);
  let assemblyFormat = "$x `,` $y `at` $bit attr-dict `:` type($x)";
}

def Tile_MultiplyAddOp : Tile_Op<"multiply_add", "A vector unit's product of parts of words",
                                 [Pure, SameOperandsAndResultType]> {
  let description = [{
    Multiplies the low `bits` bits of x and y, 32 or 52 of them, and adds to `sum`. A product of 32
    bits is added whole. Of one of 52 bits, the low 52 bits or the `high` ones are added.
  }];
  let arguments = (ins Tile_Wide:$sum, Tile_Wide:$x, Tile_Wide:$y, I32Attr:$bits, UnitAttr:$high);
  let results = (outs Tile_Wide:$result);
  let assemblyFormat = "(`high` $high^)? $bits `of` operands attr-dict `:` type($result)";
}

def Tile_MmaOp : Tile_Op<"mma", "A warp's product of byte matrices, 16x32 by 32x8, plus sums"> {
  let description = [{
    The operands are spread over the lanes as in PTX's mma.m16n8k32 on u8: four words of the left
    matrix, two of the right, and four sums.
  }];
  let arguments = (ins Variadic<I32>:$words);
  let results = (outs Variadic<I32>:$sums);
  let hasVerifier = 1;
}

def Tile_CheckOp : Tile_Op<"check", "Reports a fault unless the condition holds"> {
  let arguments = (ins I1:$condition);
  let assemblyFormat = "$condition attr-dict";
}
