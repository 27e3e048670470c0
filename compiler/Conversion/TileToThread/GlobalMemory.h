// Moves a thread's registers between a view and global memory.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_GLOBALMEMORY_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_GLOBALMEMORY_H

#include "compiler/Conversion/TileToThread/Thread.h"

namespace ringsmith {

/// Where the word of the thread's register 0 lies.
mlir::Value firstAddress(const Thread &thread, mlir::Value view, mlir::Value limb,
                         tile::LayoutAttr layout);

/// The integers that one limb of a view holds at the thread's indices.
Registers readIntegers(const Thread &thread, mlir::Value view, mlir::Value limb,
                       tile::LayoutAttr layout, bool streaming = false);

/// The word of an integer that was read from a view.
mlir::Value wordFrom(const Thread &thread, mlir::Value view, mlir::Value integer);

Registers emitLoad(const Thread &thread, tile::LoadOp load);
void emitStore(const Thread &thread, tile::StoreOp store, const Registers &words);

} // namespace ringsmith

#endif
