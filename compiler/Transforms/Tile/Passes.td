include "compiler/Support/Pass.td"

def FoldConstants : ProgramPass<"tile-fold-constants", "Arrays"> {
  let summary = "Merge products by constants";
  let description = [{
    Folds a product by constants into an operation before it that multiplies anyway: another such
    product, the end of an inverse transform, or a mix. It also passes through a sum or difference of
    such operations.
  }];
}

def TruncateTransforms : ProgramPass<"tile-truncate-transforms", "Arrays"> {
  let summary = "Multiply pairs of entries";
  let description = [{
    Makes the Karatsuba-fused Hadamard product, if the schedule asks for it. Between a forward and an
    inverse transform that both leave out the stage of bit 0, adjacent entries are a polynomial
    modulo X^2 - w, and are multiplied as such. That stage has half of all twiddles.

    It applies only to evaluations that nothing else sees, since they are no longer point values.
  }];
}

def SelectArithmetic : WholeProgramPass<"tile-select-arithmetic", "Arrays"> {
  let summary = "Choose words and reductions";
  let description = [{
    Chooses a word and reductions for each class of moduli, by the device's costs or as the schedule
    says. Moduli are classed by width, so code does not grow with the number of limbs.

    It runs on whole arrays, before fusion, because Montgomery's factor in a product is best made up
    by the 1/N at the end of the next inverse transform, which will lie in another kernel.
  }];
  let dependentDialects = ["::ringsmith::modarith::ModArithDialect"];
}

def Fuse : ProgramPass<"tile-fuse", "ArithmeticChosen"> {
  let summary = "Form bodies and launches";
  let description = [{
    Cuts the program into launches, and each launch into instances of bodies. Values that cross from
    one launch to another go through new buffers, unreduced where both ends use the same arithmetic.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def FormKernels : WholeProgramPass<"tile-form-kernels", "Fused"> {
  let summary = "Decide which bodies share a kernel";
  let description = [{
    A launch is fastest as one kernel, but the launches of a long program combine a few bodies in
    very many ways, and a kernel for each combination would make code grow with the program. So at
    most two kernels hold a copy of any body. A launch that would need a third copy becomes several
    dispatches, of kernels that exist already.

    Each kernel gets its name here, so that the passes after it can follow a schedule's choices for it.
  }];
}

def AssignLayouts : WholeProgramPass<"tile-assign-layouts", "Fused"> {
  let summary = "Form phases and exchanges";
  let description = [{
    Gives every fragment a layout. Butterflies are split into phases that a thread can run in its
    registers, and an exchange goes wherever a value is needed in another layout than it has.
  }];
}

def PlanBuffers : ProgramPass<"tile-plan-buffers", "LayoutsAssigned"> {
  let summary = "Place buffers and order launches";
  let description = [{
    Finds room for the values between kernels, and the order that launches must keep. A value lives
    where its consumer will write, if it can, since a kernel that works in place halves what the cache
    must hold. The others share one workspace according to their lifetimes.

    A callee's workspace is the start of its caller's, at every call, so its launches keep their
    addresses. Values that outlast a call lie beyond that part, and no launch runs beside a call.
  }];
}

def PlaceWaits : WholeProgramPass<"tile-place-waits", "BuffersPlanned"> {
  let summary = "Start a body's work before the launch before it has ended";
  let description = [{
    From `sm_90` on, a kernel can start once every block of the launch before it has passed its own
    wait. All earlier launches have then ended. So a body waits only before its first store, or
    before its first read of something that the launch before it writes, in any of its instances.
    A small launch then runs beside the start of the next.
  }];
}

def MarkStreams : ProgramPass<"tile-mark-streams", "BuffersPlanned"> {
  let summary = "Tell the cache which words are not needed again";
  let description = [{
    If a program's buffers take from half to eight times a GPU's second-level cache, marks as
    `streaming` the loads and stores of words that the next launch does not touch. The cache evicts
    those first, and so keeps the values that pass from one launch to the next. A program of one launch
    must overflow the whole cache.
  }];
}

def LowerExchanges : WholeProgramPass<"tile-lower-exchanges", "BuffersPlanned"> {
  let summary = "Pass exchanges through shared memory";
  let description = [{
    On a GPU, turns each exchange into a put and a get. Shared memory is scarce, so all of a body's
    fragments pass through one buffer in turn. If the schedule asks for it, an exchange within a warp
    is made of shuffles instead.
  }];
}

def PlaceTwiddles : WholeProgramPass<"tile-place-twiddles", "BuffersPlanned"> {
  let summary = "Keep a block's twiddles near";
  let description = [{
    Makes the twiddles of each phase a value at the start of the body, which all of the block's
    transforms share. They are copied or generated into shared memory, or into registers. Where that
    would not pay, and on a CPU, butterflies read their twiddles from the table.
  }];
}

def PlaceFetches : WholeProgramPass<"tile-place-fetches", "BuffersPlanned"> {
  let summary = "Copy operands to shared memory ahead of their use";
  let description = [{
    From `sm_80` on, turns the loads of a loop with butterflies into asynchronous copies to shared
    memory, one turn ahead. The loads after the loop go through the same buffers, and if the first of
    them must wait for the launch before, the last turn does. By default the pass acts in a large launch,
    where those loads are more than the loop's and the buffers cost no resident block.

    On the same condition, a mix on tensor cores fetches the entries of its matrix.
  }];
}

def HoistLoads : WholeProgramPass<"tile-hoist-loads", "BuffersPlanned"> {
  let summary = "Start a thread's loads together";
  let description = [{
    Where a thread holds few words, a load that comes late stalls it for longer than its arithmetic
    takes. So the loads of a loop with butterflies move to the start of the turn. In a launch of less
    than a wave, all other loads move together too. The body's cap on registers rises to hold them,
    unless the schedule gives one. Nothing moves if the higher cap would cost the launch another wave.
  }];
}

def PlaceBarriers : WholeProgramPass<"tile-place-barriers", "BuffersPlanned"> {
  let summary = "Order the accesses to shared memory";
  let description = [{
    Places the weakest barriers that are safe: a warp's, if the same index bits number the warps in
    both layouts of an exchange, a cluster's, if different bits number its blocks, and otherwise a
    block's. Twiddles and fetches in shared memory get theirs too.

    A put must also wait for the readers of its buffer. So where a large block has shared memory to
    spare, its exchanges take turns at up to three buffers, and need one barrier each.
  }];
}

def InterchangeLoops : WholeProgramPass<"tile-interchange-loops", "BuffersPlanned"> {
  let summary = "Let a CPU add one term of a sum to a whole tile before the next";
  let description = [{
    A CPU runs a block's threads one after another. If each ran a whole loop, it would read a few
    words of every term: more streams than the processor prefetches, and a power of two apart, so in
    one set of the cache. A barrier in each turn makes the loop over threads the inner one, and keeps
    the sums in scratch memory.
  }];
}
