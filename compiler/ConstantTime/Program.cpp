#include "compiler/ConstantTime/Program.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace ringsmith::check {

std::string Leak::message() const {
  return "`" + instruction + "` in " + function + ", " + location + ": " + reason;
}

Register Program::newRegisters(uint32_t count) {
  registerCount += count;
  return registerCount - count;
}

Region Program::newRegion(RegionKind kind) {
  regions.push_back(kind);
  return regions.size() - 1;
}

Label Program::newLabel() {
  labels.push_back(kUnbound);
  return labels.size() - 1;
}

Register Program::temporary() {
  if (lastTemporary == kTemporaryCount)
    reject("the instruction has more operands than the check can follow");
  else
    ++lastTemporary;
  return lastTemporary;
}

void Program::bind(Label label) {
  guard = {};
  labels[label] = operations.size();
  append(Opcode::Bind);
}

void Program::begin(Origin origin, Guard newGuard) {
  origins.push_back(origin);
  guard = newGuard;
  lastTemporary = kLiteral;
}

void Program::reject(StringRef reason) {
  if (!rejection)
    rejection = leakAt(origins.size() - 1, reason);
}

Leak Program::leakAt(uint32_t index, StringRef reason) const {
  const Origin &origin = origins[index];
  SmallVector<StringRef> words;
  SplitString(origin.text, words);
  std::string location = positions == Positions::Lines
                             ? "line " + utostr(origin.position)
                             : "offset 0x" + utohexstr(origin.position, /*LowerCase=*/true);
  return {origin.function.str(), location, join(words, " "), reason.str()};
}

Operation &Program::append(Opcode opcode, ArrayRef<Slice> results, ArrayRef<Slice> sources) {
  Operation &operation = operations.emplace_back(Operation{opcode});
  operation.guard = guard;
  operation.origin = origins.size() - 1;
  operation.results.assign(results.begin(), results.end());
  operation.sources.assign(sources.begin(), sources.end());
  return operation;
}

void Program::compute(ArrayRef<Slice> results, ArrayRef<Slice> sources) {
  append(Opcode::Compute, results, sources);
}

void Program::compare(ArrayRef<Slice> results, ArrayRef<Slice> sources) {
  append(Opcode::Compare, results, sources);
}

void Program::exchange(ArrayRef<Slice> results, ArrayRef<Slice> sources) {
  append(Opcode::Exchange, results, sources);
}

void Program::copy(Slice result, Slice source) { append(Opcode::Copy, result, source); }

void Program::add(Slice result, ArrayRef<Slice> terms, int64_t offset) {
  append(Opcode::Add, result, terms).offset = offset;
}

void Program::select(Slice result, Slice condition, Slice first, Slice second) {
  append(Opcode::Select, result, {condition, first, second});
}

void Program::address(Slice result, Region region) {
  append(Opcode::Address, result).argument = region;
}

void Program::align(Slice result, Slice source) { append(Opcode::Align, result, source); }

void Program::load(Slice result, Space space, Slice pointer, int64_t offset, uint32_t bytes) {
  Operation &operation = append(Opcode::Load, result, pointer);
  operation.space = space;
  operation.offset = offset;
  operation.argument = bytes;
}

void Program::store(Slice source, Space space, Slice pointer, int64_t offset, uint32_t bytes) {
  Operation &operation = append(Opcode::Store, {}, {pointer, source});
  operation.space = space;
  operation.offset = offset;
  operation.argument = bytes;
}

void Program::require(Use use, ArrayRef<Slice> sources) {
  append(Opcode::Require, {}, sources).use = use;
}

void Program::call(Label target) {
  append(Opcode::Call).argument = target;
  // The callee returns to a label, where the paths that did and did not call it meet.
  Guard callGuard = guard;
  bind(newLabel());
  guard = callGuard;
}

} // namespace ringsmith::check
