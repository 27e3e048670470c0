include "compiler/Support/Pass.td"

def ReadTablesEarly : ModulePass<"tile-read-tables-early"> {
  let summary = "Read twiddles and constants before a kernel waits";
  let description = [{
    The blocks of a small launch start while the launch before it still runs, and nothing hides their
    reads of tables afterwards. So the first of those reads move before the wait, as far as the
    kernel's registers allow.
  }];
}

def CompactLookups : ModulePass<"tile-compact-lookups"> {
  let summary = "Keep each distinct entry of large tables once";
  let description = [{
    The basis of a deep program lists a modulus again for every level that has it, and a GPU has only
    64 KiB of constant memory. So where the tables of one length repeat themselves alike, one table
    gives each index its place in shorter ones.
  }];
}

def TrimProducts : ModulePass<"tile-trim-products"> {
  let summary = "Leave sums and masks to 52-bit products";
  let description = [{
    Uses what a vector unit's multiplier does for free: it adds, and it ignores the bits above its
    operands. A formula cannot, since it sees one modular operation and not what follows.
  }];
}

def SerializeThreads : ModulePass<"tile-serialize-threads"> {
  let summary = "Loop over threads on the host";
  let description = [{
    Makes a kernel run a whole cluster on one host thread: the code between two barriers becomes a
    loop over the threads. What a thread needs across a barrier is computed again if it follows from
    the thread's number, and is otherwise kept in scratch memory, after the shared memory.

    The CPU and the emulator both go through this, so the emulator runs the GPU's own addresses and
    barriers. Control flow around a barrier is the same in all threads that meet there, as on a GPU it
    must be.

    Where a barrier joins only short runs of threads, the loops on both sides go inside one over the
    runs. A transform then finishes each part of a limb while the cache holds it.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect"];
}

def ShortenLifetimes : ModulePass<"tile-shorten-lifetimes"> {
  let summary = "Order a CPU's work for few registers";
  let description = [{
    The code of a GPU's thread reads all its fragments, works on them side by side and then writes
    them, which hides latency. A CPU hides latency by itself, and has far fewer registers. So in its
    loops over threads, each run of writes comes directly after the work that it needs, and each read
    just before its use.
  }];
}

def VectorizeThreads : ModulePass<"tile-vectorize-threads"> {
  let summary = "Run adjacent threads as the lanes of a vector";
  let description = [{
    Layouts have already put adjacent words in adjacent threads, so this pass makes no choice. A value
    is shared by all lanes, differs among them by constants, or becomes a vector. An operation with
    no form on vectors, such as a branch that the lanes take differently, is repeated for each lane.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect"];
}

def AvoidMasks : ModulePass<"tile-avoid-masks"> {
  let summary = "Select with bits, and not with AVX-512's masks";
  let description = [{
    LLVM turns a selection between vectors into a masked instruction, and may then fold a constant or
    a spilled register into it. That is an access to memory under a secret mask, which the
    constant-time check refuses. So each condition becomes a word of ones or zeros in each lane, and
    an empty piece of assembly keeps LLVM from making a mask of it again.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect"];
}
