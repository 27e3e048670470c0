#include "compiler/ConstantTime/Memory.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace ringsmith::check {

static bool reaches(Space space, RegionKind kind) {
  if (space == Space::Private || space == Space::Shared)
    return kind == (space == Space::Private ? RegionKind::Private : RegionKind::Shared);
  return space != Space::Global && kind != RegionKind::Constant;
}

Memory::Memory(Program &program)
    : conditions(program.getConditions()), nextRegister(program.getRegisterCount()) {
  for (RegionKind kind : program.getRegions()) {
    regions.push_back({kind});
    if (kind == RegionKind::Private)
      regions.back().cells.push_back(nextRegister++);
  }
}

bool Memory::isConstant(Value pointer) const {
  return pointer.hasKnownRegion() && regions[pointer.region].kind == RegionKind::Constant;
}

bool Memory::isExact(Space space, Value pointer) const {
  return reaches(space, RegionKind::Private) && pointer.hasKnownRegion() &&
         regions[pointer.region].kind == RegionKind::Private && pointer.offset != Value::kAnyOffset;
}

Slices Memory::cellsAt(Value pointer, uint32_t bytes) {
  Contents &region = regions[pointer.region];
  int64_t index = divideFloorSigned(pointer.offset, kCellBytes);
  Slices slices;
  for (int64_t first = mod(pointer.offset, kCellBytes), end = first + bytes; end > 0;
       first = 0, end -= kCellBytes) {
    auto [cell, isNew] = cells.try_emplace({pointer.region, index++}, nextRegister);
    if (isNew) {
      region.cells.push_back(nextRegister++);
      stale |= region.observed;
    }
    slices.push_back({cell->second, maskTrailingOnes<uint32_t>(8 * std::min(end, kCellBytes)) &
                                        maskTrailingZeros<uint32_t>(8 * first)});
  }
  return slices;
}

SmallVector<Memory::Contents *> Memory::regionsAt(Space space, Value pointer) {
  if (space == Space::Global || (space == Space::Host && pointer.region == Value::kNoRegion))
    return {};
  if (pointer.hasKnownRegion() && reaches(space, regions[pointer.region].kind))
    return {&regions[pointer.region]};
  // A generic pointer to private memory is derived from that memory's address, so it has a region.
  // One without a region therefore cannot reach spilled registers. That matters because ptxas uses
  // a generic store for each write to another block's shared memory.
  if (space == Space::Generic && pointer.region == Value::kNoRegion)
    space = Space::Shared;
  SmallVector<Contents *> candidates;
  for (Contents &region : regions)
    if (reaches(space, region.kind))
      candidates.push_back(&region);
  return candidates;
}

Value Memory::load(const State &state, Space space, Value pointer, uint32_t bytes, Guard guard) {
  if (space == Space::Global || space == Space::Generic ||
      (space == Space::Host && !pointer.hasKnownRegion()))
    return Value::secret();
  if (isConstant(pointer))
    return {};

  std::optional<Value> result;
  auto include = [&](Value value) { result = result ? result->join(value, conditions) : value; };
  if (isExact(space, pointer)) {
    for (Slice cell : cellsAt(pointer, bytes))
      include(state.read(cell, guard));
    return bytes == kCellBytes ? *result : result->advanced(0);
  }
  for (Contents *region : regionsAt(space, pointer)) {
    region->observed = true;
    include(region->shared);
    for (Register cell : region->cells)
      include(state.read(cell, guard));
  }
  return result.value_or(Value::secret()).scrambled();
}

void Memory::store(State &state, Space space, Value pointer, uint32_t bytes, Value value,
                   Guard guard) {
  if (isExact(space, pointer)) {
    for (Slice cell : cellsAt(pointer, bytes))
      state.write(cell, bytes == kCellBytes ? value : value.advanced(0), guard);
    return;
  }
  value = value.scrambled();
  for (Contents *region : regionsAt(space, pointer)) {
    if (region->kind == RegionKind::Shared) {
      Value joined = region->shared.join(value.unconditional(), conditions);
      stale |= region->observed && joined != region->shared;
      region->shared = joined;
      continue;
    }
    region->observed = true;
    for (Register cell : region->cells)
      state.write(cell, state.read(cell).join(value, conditions));
  }
}

} // namespace ringsmith::check
