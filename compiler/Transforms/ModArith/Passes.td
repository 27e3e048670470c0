include "compiler/Support/Pass.td"

def MergeProducts : ModulePass<"modarith-merge-products"> {
  let summary = "Reduce a sum of products once";
  let description = [{
    Adds products in double width, so that a sum of them is reduced once. It runs before bounds are
    known, and so merges only what the arithmetic could hold with fully reduced operands.
  }];
}

def PlaceCorrections : ModulePass<"modarith-place-corrections"> {
  let summary = "Bound every word";
  let description = [{
    Gives every word a bound, and places a correction wherever an operation would otherwise overflow.
    It runs after words are chosen, since the limit depends on them: 2^64 for u64, 2^52 for f64.

    Correcting as late as possible takes the fewest corrections along a chain. Channels are the
    exception: all words that come out of one get the bound of the largest that went in, so it can
    pay to correct a few large words first. The pass tries several shares of the words, and keeps the
    best share for each class of moduli.
  }];
}
