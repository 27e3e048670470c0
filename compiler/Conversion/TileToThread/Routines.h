// How a dialect with routines of its own takes part in tile-distribute.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_ROUTINES_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_ROUTINES_H

#include "compiler/Conversion/TileToThread/Bindings.h"
#include "compiler/Conversion/TileToThread/Kernels.h"
#include "compiler/Target/Settings.h"

namespace ringsmith {

/// Implemented for the dialect of the operations inside a tile.call.
class RoutineEmitter : public mlir::DialectInterface::Base<RoutineEmitter> {
public:
  explicit RoutineEmitter(mlir::Dialect *dialect) : Base(dialect) {}

  struct Dispatch {
    thread::KernelOp kernel;
    llvm::SmallVector<int64_t, 3> grid;
    Arguments arguments;
    thread::FactsAttr facts;
  };

  /// Makes one kernel of all the calls in a launch.
  virtual mlir::FailureOr<Dispatch> emitLaunch(tile::LaunchOp launch, Kernels &kernels,
                                               RecordWriter &records,
                                               const Settings &settings) const = 0;
};

} // namespace ringsmith

#endif
