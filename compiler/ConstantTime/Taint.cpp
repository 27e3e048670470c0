// A forward analysis with one state for each label and chain of calls. A secret branch is itself a
// leak, so no value can depend on a secret through control flow, and data flow is all there is to
// follow. States only widen, so a leak can be reported as soon as it is seen.
#include "compiler/ConstantTime/Taint.h"

#include "compiler/ConstantTime/Memory.h"

#include <map>
#include <set>

using namespace llvm;

namespace ringsmith::check {
namespace {

StringRef describe(Use use) {
  switch (use) {
  case Use::Branch:
    return "a branch depends on a secret";
  case Use::Address:
    return "an address depends on a secret";
  case Use::Mask:
    return "the predicate or mask of a memory access depends on a secret";
  case Use::Lane:
    return "the choice of lanes depends on a secret";
  case Use::Division:
    return "a division or other variable-time instruction depends on a secret";
  case Use::Synchronization:
    return "a barrier or other control instruction depends on a secret";
  }
  llvm_unreachable("every use has a description");
}

/// How a secret guard would show in this operation's timing.
Use useOfGuard(const Operation &operation) {
  bool isAccess = operation.opcode == Opcode::Load || operation.opcode == Opcode::Store;
  return isAccess || operation.use == Use::Address ? Use::Mask : operation.use;
}

class Analysis {
public:
  explicit Analysis(Program &program)
      : program(program), conditions(program.getConditions()), memory(program) {}
  std::optional<Leak> run(size_t entry);

private:
  /// A chain of calls. Each chain has its own states, so a callee does not mix the secrets of its
  /// callers.
  struct Context {
    size_t caller;
    size_t call;
  };
  /// Code with more chains of calls is refused. The limit is an estimate, which bounds the time and
  /// memory that recursion or deeply nested calls can take.
  static constexpr size_t kMaxContexts = 1 << 14;

  struct Point {
    size_t context;
    size_t index;
    /// Orders callees first and then by position, so that most code is visited after all the code
    /// that leads to it.
    bool operator<(Point other) const {
      return context != other.context ? context > other.context : index < other.index;
    }
  };

  void flow(Point target, const State &state);
  void visit(Point start);
  /// Returns whether execution may go on to the next operation.
  bool step(Point point, State &state);
  void transfer(Point point, State state);
  void call(Point point, const State &state);
  Value evaluate(const Operation &operation, const State &state);
  void report(const Operation &operation, StringRef reason);

  const Program &program;
  Conditions &conditions;
  Memory memory;
  std::vector<Context> contexts = {{}};
  DenseMap<std::pair<size_t, size_t>, size_t> calleeContexts;
  std::map<Point, State> states;
  std::set<Point> pending;
  std::optional<Leak> leak;
};

std::optional<Leak> Analysis::run(size_t entry) {
  do {
    states.clear();
    flow({0, entry}, State(conditions));
    while (!pending.empty() && !leak)
      visit(pending.extract(pending.begin()).value());
  } while (!leak && memory.takeStale());
  return leak;
}

void Analysis::flow(Point target, const State &state) {
  auto [known, isNew] = states.try_emplace(target, state);
  if (isNew || known->second.join(state))
    pending.insert(target);
}

void Analysis::visit(Point start) {
  State state = states.at(start);
  for (Point point = start; point.index < program.size() && !leak; ++point.index) {
    if (program[point.index].opcode == Opcode::Bind && point.index != start.index)
      return flow(point, state);
    if (!step(point, state))
      return;
  }
}

bool Analysis::step(Point point, State &state) {
  const Operation &operation = program[point.index];
  Guard guard = operation.guard;
  if (operation.opcode >= Opcode::Load && state.read(guard.reg).isSecret())
    report(operation, describe(useOfGuard(operation)));

  switch (operation.opcode) {
  case Opcode::Bind:
    return true;
  case Opcode::Require:
    for (Slice source : operation.sources)
      if (state.read(source, guard).isSecret())
        report(operation, describe(operation.use));
    return true;
  case Opcode::Load:
  case Opcode::Store: {
    Value pointer = state.read(operation.sources[0], guard).advanced(operation.offset);
    if (pointer.isSecret())
      report(operation, describe(Use::Address));
    else if (operation.opcode == Opcode::Load)
      state.write(operation.results[0],
                  memory.load(state, operation.space, pointer, operation.argument, guard), guard);
    else if (memory.isConstant(pointer))
      report(operation, "it writes to memory that the check takes to be constant");
    else
      memory.store(state, operation.space, pointer, operation.argument,
                   state.read(operation.sources[1], guard), guard);
    return true;
  }
  case Opcode::Jump:
  case Opcode::Branch:
  case Opcode::Call:
  case Opcode::Return:
  case Opcode::Stop: {
    transfer(point, state);
    if (operation.opcode == Opcode::Branch)
      return true;
    state.assume(conditions.negation(guard.condition));
    return bool(guard);
  }
  default: {
    Value value = evaluate(operation, state);
    for (Slice result : operation.results)
      state.write(result, value, guard);
    return true;
  }
  }
}

void Analysis::transfer(Point point, State state) {
  const Operation &operation = program[point.index];
  if (operation.opcode == Opcode::Stop)
    return;
  state.assume(operation.guard.condition);
  bool isJump = operation.opcode == Opcode::Jump || operation.opcode == Opcode::Branch;
  if (!isJump || program.indexOf(operation.argument) <= point.index)
    state.forgetConditions();
  if (isJump)
    return flow({point.context, program.indexOf(operation.argument)}, state);
  if (operation.opcode == Opcode::Call)
    return call(point, state);
  if (point.context == 0)
    return report(operation, "the check cannot tell where this returns to");
  flow({contexts[point.context].caller, contexts[point.context].call + 1}, state);
}

void Analysis::call(Point point, const State &state) {
  const Operation &operation = program[point.index];
  for (size_t context = point.context; context != 0; context = contexts[context].caller)
    if (contexts[context].call == point.index)
      return report(operation, "the check does not follow recursion");
  auto [callee, isNew] = calleeContexts.try_emplace({point.context, point.index}, contexts.size());
  if (isNew)
    contexts.push_back({point.context, point.index});
  if (contexts.size() > kMaxContexts)
    return report(operation, "there are more chains of calls than the check can follow");
  flow({callee->second, program.indexOf(operation.argument)}, state);
}

Value Analysis::evaluate(const Operation &operation, const State &state) {
  auto source = [&](size_t index) { return state.read(operation.sources[index], operation.guard); };
  switch (operation.opcode) {
  case Opcode::Copy:
    return source(0);
  case Opcode::Address:
    return {0, kNever, operation.argument, 0};
  case Opcode::Align:
    // The distance moved is unknown, but a compiler never reaches one slot from both the old and
    // the new pointer. Any distance beyond the size of a stack therefore models it.
    return source(0).advanced(-(1 << 28));
  case Opcode::Select:
    return source(1).join(source(2), conditions).taintedBy(source(0).scrambled(), conditions);
  default:
    break;
  }

  if (operation.opcode == Opcode::Add && operation.sources.size() == 1)
    return source(0).advanced(operation.offset);
  Value sum;
  for (size_t index = 0; index < operation.sources.size(); ++index) {
    Value term = operation.opcode == Opcode::Exchange
                     ? state.readElsewhere(operation.sources[index])
                     : source(index);
    sum = sum.taintedBy(term, conditions);
    if (term.region != Value::kNoRegion && operation.opcode != Opcode::Compare)
      sum.region = sum.region == Value::kNoRegion ? term.region : Value::kAnyRegion;
  }
  return operation.opcode == Opcode::Add ? sum.advanced(0) : sum.scrambled();
}

void Analysis::report(const Operation &operation, StringRef reason) {
  if (!leak)
    leak = program.leakAt(operation.origin, reason);
}

} // namespace

Verdict findLeak(Program &program) {
  if (program.getEntries().empty())
    return createStringError("there is no kernel to check");
  if (program.getRejection())
    return program.getRejection();
  for (size_t entry : program.getEntries())
    if (std::optional<Leak> leak = Analysis(program).run(entry))
      return leak;
  return std::nullopt;
}

} // namespace ringsmith::check
