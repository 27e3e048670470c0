include "compiler/Support/Pass.td"

def ExpandProducts : SourcePass<"wide-expand-products"> {
  let summary = "Choose how integers multiply";
  let description = [{
    Chooses how each product of polynomials over the integers is computed, and writes that out: by
    transforms in `poly` operations, by Karatsuba's method or by the schoolbook.
  }];
  let dependentDialects = ["::ringsmith::poly::PolyDialect"];
}
