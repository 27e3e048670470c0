// Makes one kernel of a launch of routines on integers. The grid's y axis counts its tasks.
#ifndef RINGSMITH_COMPILER_CONVERSION_WIDETOTHREAD_ROUTINES_H
#define RINGSMITH_COMPILER_CONVERSION_WIDETOTHREAD_ROUTINES_H

#include "mlir/IR/DialectRegistry.h"

namespace ringsmith::wide {

/// Gives the wide dialect the RoutineEmitter that tile-distribute asks it for.
void registerRoutineEmitter(mlir::DialectRegistry &registry);

} // namespace ringsmith::wide

#endif
