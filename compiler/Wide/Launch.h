// Makes one kernel of a launch of routines. The grid's y axis counts its jobs.
#ifndef RINGSMITH_COMPILER_WIDE_LAUNCH_H
#define RINGSMITH_COMPILER_WIDE_LAUNCH_H

#include "compiler/Distribute/Bindings.h"
#include "compiler/Settings/Settings.h"

namespace ringsmith::wide {

struct Dispatch {
  mlir::func::FuncOp kernel;
  llvm::SmallVector<int64_t, 3> grid;
  Arguments arguments;
  mlir::DictionaryAttr facts;
};

bool holdsRoutines(tile::LaunchOp launch);

mlir::FailureOr<Dispatch> emitLaunch(tile::LaunchOp launch, llvm::StringRef name,
                                     RecordWriter &records, const Settings &settings);

} // namespace ringsmith::wide

#endif
