// What loads and stores do to the regions of a program.
#ifndef RINGSMITH_COMPILER_CONSTANTTIME_MEMORY_H
#define RINGSMITH_COMPILER_CONSTANTTIME_MEMORY_H

#include "compiler/ConstantTime/State.h"

#include "llvm/ADT/DenseMap.h"

#include <utility>

namespace ringsmith::check {

/// A private region is a row of four-byte cells, each of which gets a register of the state when it
/// is first named. A shared region is one value, the same at every point of the program.
class Memory {
public:
  explicit Memory(Program &program);

  Value load(const State &state, Space space, Value pointer, uint32_t bytes, Guard guard);
  void store(State &state, Space space, Value pointer, uint32_t bytes, Value value, Guard guard);
  bool isConstant(Value pointer) const;

  /// Whether anything was learnt since the last call that an earlier access should have seen. The
  /// analysis must then run again.
  bool takeStale() { return std::exchange(stale, false); }

private:
  static constexpr int64_t kCellBytes = 4;

  struct Contents {
    RegionKind kind;
    /// The first cell stands for all the memory that has no cell of its own.
    std::vector<Register> cells = {};
    Value shared = {};
    /// Whether an access has depended on the whole region.
    bool observed = false;
  };

  bool isExact(Space space, Value pointer) const;
  /// The cells that an exact access covers, wholly or in part.
  Slices cellsAt(Value pointer, uint32_t bytes);
  /// The regions that an access may touch.
  llvm::SmallVector<Contents *> regionsAt(Space space, Value pointer);

  Conditions &conditions;
  std::vector<Contents> regions;
  llvm::DenseMap<std::pair<Region, int64_t>, Register> cells;
  Register nextRegister;
  bool stale = false;
};

} // namespace ringsmith::check

#endif
