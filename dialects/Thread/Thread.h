// The thread dialect. Thread.td introduces it.
#ifndef RINGSMITH_DIALECTS_THREAD_THREAD_H
#define RINGSMITH_DIALECTS_THREAD_THREAD_H

#include "dialects/Tile/Tile.h"

#include "dialects/Thread/ThreadDialect.h.inc"
#include "dialects/Thread/ThreadEnums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/Thread/ThreadAttrs.h.inc"
#define GET_OP_CLASSES
#include "dialects/Thread/ThreadOps.h.inc"

namespace ringsmith::thread {

/// The distance between the shared memories of a cluster's blocks, in the space `peer`.
constexpr int64_t kPeerStride = 1 << 24;

/// Whether this is a loop of a host kernel that runs over the threads.
inline bool isThreadLoop(mlir::Operation *op) {
  return op->hasAttr(ThreadDialect::LoopAttrHelper::getNameStr());
}

inline void markThreadLoop(mlir::Operation *loop) {
  loop->setAttr(ThreadDialect::LoopAttrHelper::getNameStr(),
                mlir::UnitAttr::get(loop->getContext()));
}

} // namespace ringsmith::thread

#endif
