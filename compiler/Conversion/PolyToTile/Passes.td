include "compiler/Support/Pass.td"

def SplitTransforms : ModulePass<"tile-split-transforms"> {
  let summary = "Lower to NTT passes over arrays";
  let description = [{
    Turns each function into a `tile.program` on buffers. Each transform becomes its NTT passes, each
    base conversion a mix, and each routine a call. Takes, stacks, broadcasts and automorphisms become
    views of buffers.

    It leaves every choice about kernels to fusion, except the one that all kernels share: which index
    bits belong to which NTT pass.
  }];
  let dependentDialects = ["::ringsmith::poly::PolyDialect", "::ringsmith::tile::TileDialect"];
}
