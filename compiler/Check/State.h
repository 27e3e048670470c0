// What the analysis knows about every register at one point of a program.
#ifndef RINGSMITH_COMPILER_CHECK_STATE_H
#define RINGSMITH_COMPILER_CHECK_STATE_H

#include "compiler/Check/Program.h"

#include <array>
#include <memory>

namespace ringsmith::check {

/// Which bits of a value may be secret, and where it points.
struct Value {
  /// A number, or a pointer to memory outside every region.
  static constexpr Region NoRegion = ~0u;
  /// Derived from a pointer in a way that was not followed: it may point anywhere.
  static constexpr Region AnyRegion = ~1u;
  static constexpr int64_t AnyOffset = INT64_MIN;

  uint32_t secretBits = 0;
  Region region = NoRegion;
  int64_t offset = AnyOffset;

  static Value secret() { return {AllBits}; }
  bool isSecret() const { return secretBits != 0; }
  bool hasKnownRegion() const { return region < AnyRegion; }

  /// Something computed from this value, with its bits in other places.
  Value scrambled() const;
  Value advanced(int64_t bytes) const;
  /// A value that is this one or the other.
  Value join(Value other) const;
  bool operator==(const Value &) const = default;
};

class State {
public:
  /// Reads a slice for an instruction that executes only if the guard holds.
  Value read(Slice slice, Guard guard = {}) const;
  /// Writes a slice if the guard holds.
  void write(Slice slice, Value value, Guard guard = {});
  /// Narrows the state to the executions in which the guard holds.
  void assume(Guard guard);
  /// Widens the state to cover another. Returns whether that changed it.
  bool join(const State &other);

private:
  /// "This secret register is public whenever the guard holds." Predicated code needs these, as
  /// `@P0 MOV R4, address` and `@P0 STG [R4]` reuse a register that otherwise keeps a secret.
  struct Exemption {
    Register reg;
    Guard guard;
    bool operator==(const Exemption &) const = default;
  };
  /// Forgetting the oldest exemption is sound, and bounds the cost of a write.
  static constexpr size_t MaxExemptions = 128;

  /// PTX has a register for nearly every instruction, and few of them change between two labels.
  /// States therefore share pages until they write to them. A missing page is all public.
  static constexpr size_t PageSize = 256;
  using Page = std::array<Value, PageSize>;

  Value get(Register reg) const;
  void set(Register reg, Value value);
  bool isPublicIf(Register reg, Guard guard) const;
  void writeGuarded(Register reg, Value value, Guard guard);

  std::vector<std::shared_ptr<Page>> pages;
  std::vector<Exemption> exemptions;
};

} // namespace ringsmith::check

#endif
