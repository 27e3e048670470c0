#include "compiler/ConstantTime/State.h"

#include "llvm/Support/MathExtras.h"

namespace ringsmith::check {

Value Value::withSecrets(uint32_t bits, Condition condition) const {
  if (bits == 0 || condition == kNever)
    return {0, kNever, region, offset};
  return {bits, condition, region, offset};
}

Value Value::scrambled() const {
  return {isSecret() ? kAllBits : 0, secretIf, region == kNoRegion ? kNoRegion : kAnyRegion};
}

Value Value::advanced(int64_t bytes) const {
  bool isKnown = offset != kAnyOffset && llvm::isInt<32>(bytes) && llvm::isInt<32>(offset + bytes);
  return {isSecret() ? kAllBits : 0, secretIf, region,
          isKnown ? int32_t(offset + bytes) : kAnyOffset};
}

Value Value::taintedBy(Value other, Conditions &conditions) const {
  return withSecrets(secretBits | other.secretBits,
                     conditions.weakened(conditions.either(secretIf, other.secretIf)));
}

Value Value::join(Value other, Conditions &conditions) const {
  Value joined = taintedBy(other, conditions);
  if (region != other.region)
    joined.region = kAnyRegion;
  if (region != other.region || offset != other.offset)
    joined.offset = kAnyOffset;
  return joined;
}

static Value extract(Value value, uint32_t bits) {
  return bits == kAllBits ? value
                          : value.withSecrets(value.secretBits & bits, value.secretIf).scrambled();
}

Value State::get(Register reg) const {
  size_t index = reg / kPageSize;
  return index < pages.size() && pages[index] ? (*pages[index])[reg % kPageSize] : Value();
}

void State::set(Register reg, Value value) {
  if (get(reg) == value)
    return;
  size_t index = reg / kPageSize;
  if (index >= pages.size())
    pages.resize(index + 1);
  std::shared_ptr<Page> &page = pages[index];
  if (!page)
    page = std::make_shared<Page>();
  else if (page.use_count() > 1)
    page = std::make_shared<Page>(*page);
  (*page)[reg % kPageSize] = value;
  hasConditionalValues |= value.isSecret() && value.secretIf != kAlways;
}

Value State::read(Slice slice, Guard guard) const {
  Value value = extract(get(slice.reg), slice.bits);
  if (value.isSecret() && value.secretIf != kAlways &&
      conditions->both(conditions->both(path, guard.condition), value.secretIf) == kNever)
    return value.withSecrets(0, kNever);
  return value;
}

Value State::readElsewhere(Slice slice) const {
  return extract(get(slice.reg), slice.bits).unconditional();
}

void State::write(Slice slice, Value value, Guard guard) {
  if (slice.reg == kLiteral)
    return;
  // Only operations under the same guard read a temporary, so its old value cannot matter.
  if (slice.reg <= kTemporaryCount)
    return set(slice.reg, value);

  Value old = get(slice.reg);
  if (guard) {
    Value replaced = extract(old, slice.bits);
    Condition secretIf = conditions->choose(guard.condition, value.secretIf, replaced.secretIf);
    // If the condition grows too deep, keep only what this write says, and take the old value to be
    // secret always.
    if (conditions->isDeep(secretIf))
      secretIf = conditions->choose(guard.condition, value.isSecret() ? kAlways : kNever, kAlways);
    value = value.join(replaced, *conditions);
    value = value.withSecrets(value.secretBits, conditions->weakened(secretIf))
                .taintedBy(read(guard.reg).scrambled(), *conditions);
  }
  if (slice.bits != kAllBits) {
    Value kept = old.withSecrets(old.secretBits & ~slice.bits, old.secretIf);
    value = value.scrambled();
    value = value.withSecrets(value.secretBits & slice.bits, value.secretIf)
                .taintedBy(kept, *conditions);
  }
  set(slice.reg, value);
}

void State::assume(Condition condition) {
  path = conditions->both(path, condition);
  if (conditions->isDeep(path))
    path = condition;
}

void State::forgetConditions() {
  for (Register reg = 0; hasConditionalValues && reg < pages.size() * kPageSize; ++reg)
    set(reg, read(reg).unconditional());
  hasConditionalValues = false;
  path = kAlways;
}

bool State::join(const State &other) {
  bool changed = false;
  pages.resize(std::max(pages.size(), other.pages.size()));
  for (size_t index = (kTemporaryCount + 1) / kPageSize; index < pages.size(); ++index) {
    if (pages[index].get() == (index < other.pages.size() ? other.pages[index].get() : nullptr))
      continue;
    for (Register reg = index * kPageSize; reg < (index + 1) * kPageSize; ++reg) {
      if (get(reg) == other.get(reg))
        continue;
      Value own = read(reg), joined = own.join(other.read(reg), *conditions);
      changed |= joined != own;
      set(reg, joined);
    }
  }
  Condition joined = conditions->weakened(conditions->either(path, other.path));
  return std::exchange(path, joined) != joined || changed;
}

} // namespace ringsmith::check
