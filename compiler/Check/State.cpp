#include "compiler/Check/State.h"

#include "llvm/Support/MathExtras.h"

namespace ringsmith::check {

Value Value::withSecrets(uint32_t bits, Condition condition) const {
  if (bits == 0 || condition == Never)
    return {0, Never, region, offset};
  return {bits, condition, region, offset};
}

Value Value::scrambled() const {
  return {isSecret() ? AllBits : 0, secretIf, region == NoRegion ? NoRegion : AnyRegion};
}

Value Value::advanced(int64_t bytes) const {
  bool isKnown = offset != AnyOffset && llvm::isInt<32>(bytes) && llvm::isInt<32>(offset + bytes);
  return {isSecret() ? AllBits : 0, secretIf, region,
          isKnown ? int32_t(offset + bytes) : AnyOffset};
}

Value Value::taintedBy(Value other, Conditions &conditions) const {
  return withSecrets(secretBits | other.secretBits,
                     conditions.weakened(conditions.either(secretIf, other.secretIf)));
}

Value Value::join(Value other, Conditions &conditions) const {
  Value joined = taintedBy(other, conditions);
  if (region != other.region)
    joined.region = AnyRegion;
  if (region != other.region || offset != other.offset)
    joined.offset = AnyOffset;
  return joined;
}

static Value extract(Value value, uint32_t bits) {
  return bits == AllBits ? value
                         : value.withSecrets(value.secretBits & bits, value.secretIf).scrambled();
}

Value State::get(Register reg) const {
  size_t index = reg / PageSize;
  return index < pages.size() && pages[index] ? (*pages[index])[reg % PageSize] : Value();
}

void State::set(Register reg, Value value) {
  if (get(reg) == value)
    return;
  size_t index = reg / PageSize;
  if (index >= pages.size())
    pages.resize(index + 1);
  std::shared_ptr<Page> &page = pages[index];
  if (!page)
    page = std::make_shared<Page>();
  else if (page.use_count() > 1)
    page = std::make_shared<Page>(*page);
  (*page)[reg % PageSize] = value;
  hasConditionalValues |= value.isSecret() && value.secretIf != Always;
}

Value State::read(Slice slice, Guard guard) const {
  Value value = extract(get(slice.reg), slice.bits);
  if (value.isSecret() && value.secretIf != Always &&
      conditions->both(conditions->both(path, guard.condition), value.secretIf) == Never)
    return value.withSecrets(0, Never);
  return value;
}

Value State::readElsewhere(Slice slice) const {
  return extract(get(slice.reg), slice.bits).unconditional();
}

void State::write(Slice slice, Value value, Guard guard) {
  if (slice.reg == Literal)
    return;
  // Only operations under the same guard read a temporary, so its old value cannot matter.
  if (slice.reg <= TemporaryCount)
    return set(slice.reg, value);

  Value old = get(slice.reg);
  if (guard) {
    Value replaced = extract(old, slice.bits);
    Condition secretIf = conditions->choose(guard.condition, value.secretIf, replaced.secretIf);
    value = value.join(replaced, *conditions);
    value = value.withSecrets(value.secretBits, conditions->weakened(secretIf))
                .taintedBy(read(guard.reg).scrambled(), *conditions);
  }
  if (slice.bits != AllBits) {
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
  for (Register reg = 0; hasConditionalValues && reg < pages.size() * PageSize; ++reg)
    set(reg, read(reg).unconditional());
  hasConditionalValues = false;
  path = Always;
}

bool State::join(const State &other) {
  bool changed = false;
  pages.resize(std::max(pages.size(), other.pages.size()));
  for (size_t index = (TemporaryCount + 1) / PageSize; index < pages.size(); ++index) {
    if (pages[index].get() == (index < other.pages.size() ? other.pages[index].get() : nullptr))
      continue;
    for (Register reg = index * PageSize; reg < (index + 1) * PageSize; ++reg) {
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
