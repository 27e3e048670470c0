#ifndef RINGSMITH_DIALECTS_SUPPORT_ALIASES_H
#define RINGSMITH_DIALECTS_SUPPORT_ALIASES_H

#include "mlir/IR/OpImplementation.h"

namespace ringsmith {

/// Prints attributes of these kinds once, at the top of a file, under their mnemonics.
template <typename... Attributes>
struct Aliases : mlir::OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(mlir::Attribute attribute, llvm::raw_ostream &name) const override {
    bool named =
        ((mlir::isa<Attributes>(attribute) && (name << Attributes::getMnemonic(), true)) || ...);
    return named ? AliasResult::FinalAlias : AliasResult::NoAlias;
  }
};

} // namespace ringsmith

#endif
