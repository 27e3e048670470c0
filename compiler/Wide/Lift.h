// The inverse CRT of one coefficient: a mix from its limbs to the digits of an integer.
#ifndef RINGSMITH_COMPILER_WIDE_LIFT_H
#define RINGSMITH_COMPILER_WIDE_LIFT_H

#include "compiler/Wide/Memory.h"

namespace ringsmith::wide {

/// `coefficient` is an address in `limbs`. Only the bits of `width` are computed.
Number emitLift(IntegerBuilder &b, NumberBuilder &numbers, Bindings &bindings,
                llvm::ArrayRef<uint64_t> moduli, const Memory &limbs, mlir::Value coefficient,
                Width width);

} // namespace ringsmith::wide

#endif
