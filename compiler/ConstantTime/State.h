// What the analysis knows about every register at one point of a program.
#ifndef RINGSMITH_COMPILER_CONSTANTTIME_STATE_H
#define RINGSMITH_COMPILER_CONSTANTTIME_STATE_H

#include "compiler/ConstantTime/Program.h"

#include <array>
#include <memory>

namespace ringsmith::check {

/// Which bits of a value may be secret and when, and where it points.
struct Value {
  /// A number, or a pointer to memory outside every region.
  static constexpr Region kNoRegion = ~0u;
  /// Derived from a pointer in a way that was not followed: it may point anywhere.
  static constexpr Region kAnyRegion = ~1u;
  static constexpr int32_t kAnyOffset = INT32_MIN;

  /// A public value has no secret bits and the condition `kNever`. A secret value has neither.
  uint32_t secretBits = 0;
  Condition secretIf = kNever;
  Region region = kNoRegion;
  int32_t offset = kAnyOffset;

  static Value secret() { return {kAllBits, kAlways}; }
  bool isSecret() const { return secretBits != 0; }
  bool hasKnownRegion() const { return region < kAnyRegion; }

  /// A copy in which only these bits are secret, and only under this condition.
  Value withSecrets(uint32_t bits, Condition condition) const;
  /// A copy whose secret bits are always secret, for a reader to whom this thread's conditions mean
  /// nothing, such as another thread.
  Value unconditional() const { return withSecrets(secretBits, kAlways); }
  /// A result computed from this value, in which a secret bit may have moved anywhere.
  Value scrambled() const;
  Value advanced(int64_t bytes) const;
  /// A copy that also has the secrets of the other value.
  Value taintedBy(Value other, Conditions &conditions) const;
  /// A value that is this one or the other.
  Value join(Value other, Conditions &conditions) const;
  bool operator==(const Value &) const = default;
};

class State {
public:
  explicit State(Conditions &conditions) : conditions(&conditions) {}

  /// Reads a slice for an instruction that executes only if the guard holds.
  Value read(Slice slice, Guard guard = {}) const;
  /// Reads a slice of another thread, which need not have come the same way.
  Value readElsewhere(Slice slice) const;
  /// Writes a slice if the guard holds.
  void write(Slice slice, Value value, Guard guard = {});

  /// Narrows the state to the executions in which the condition holds.
  void assume(Condition condition);
  /// Drops all conditions, before code that decides them anew runs again.
  void forgetConditions();
  /// Widens the state to cover another. Returns whether that changed it.
  bool join(const State &other);

private:
  /// PTX has a register for nearly every instruction, and few of them change between two labels.
  /// States therefore share pages until they write to them. A missing page is all public. The size
  /// is an estimate, which trades the cost of copying a page against that of listing the pages.
  static constexpr size_t kPageSize = 128;
  using Page = std::array<Value, kPageSize>;

  Value get(Register reg) const;
  void set(Register reg, Value value);

  Conditions *conditions;
  std::vector<std::shared_ptr<Page>> pages;
  /// A condition that holds in every execution that reaches this point.
  Condition path = kAlways;
  bool hasConditionalValues = false;
};

} // namespace ringsmith::check

#endif
