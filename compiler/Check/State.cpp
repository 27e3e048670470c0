#include "compiler/Check/State.h"

#include "llvm/ADT/STLExtras.h"

namespace ringsmith::check {

Value Value::scrambled() const {
  return {isSecret() ? AllBits : 0, region == NoRegion ? NoRegion : AnyRegion};
}

Value Value::advanced(int64_t bytes) const {
  int64_t sum = AnyOffset;
  if (offset != AnyOffset && __builtin_add_overflow(offset, bytes, &sum))
    sum = AnyOffset;
  return {isSecret() ? AllBits : 0, region, sum};
}

Value Value::join(Value other) const {
  if (region != other.region)
    return {secretBits | other.secretBits, AnyRegion};
  return {secretBits | other.secretBits, region, offset == other.offset ? offset : AnyOffset};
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
}

bool State::isPublicIf(Register reg, Guard guard) const {
  return !get(reg).isSecret() || llvm::is_contained(exemptions, Exemption{reg, guard});
}

Value State::read(Slice slice, Guard guard) const {
  Value value = get(slice.reg);
  value.secretBits &= guard && isPublicIf(slice.reg, guard) ? 0 : slice.bits;
  return slice.bits == AllBits ? value : value.scrambled();
}

void State::write(Slice slice, Value value, Guard guard) {
  Register reg = slice.reg;
  if (reg == Literal)
    return;
  // Only operations under the same guard read a temporary, so its old value cannot matter.
  if (reg <= TemporaryCount)
    return set(reg, value);

  bool hasSecretGuard = get(guard.reg).isSecret();
  if (hasSecretGuard)
    value.secretBits = AllBits;
  if (slice.bits != AllBits) {
    value = value.scrambled();
    value.secretBits = (value.secretBits & slice.bits) | (get(reg).secretBits & ~slice.bits);
  }

  if (guard && !hasSecretGuard) {
    writeGuarded(reg, value, guard);
  } else {
    set(reg, guard ? value.join(get(reg)) : value);
    llvm::erase_if(exemptions, [&](Exemption exemption) { return exemption.reg == reg; });
  }
  llvm::erase_if(exemptions, [&](Exemption exemption) { return exemption.guard.reg == reg; });
}

void State::writeGuarded(Register reg, Value value, Guard guard) {
  bool publicIfWritten = !value.isSecret();
  bool publicIfKept = isPublicIf(reg, guard.inverse());
  Value merged = value.join(get(reg));
  if (publicIfWritten && publicIfKept)
    merged.secretBits = 0;
  set(reg, merged);

  // A public value leaves the register's exemptions under other guards true.
  if (!publicIfWritten || publicIfKept)
    llvm::erase_if(exemptions, [&](Exemption exemption) { return exemption.reg == reg; });
  Guard exempt = publicIfWritten ? guard : guard.inverse();
  if (publicIfWritten == publicIfKept || isPublicIf(reg, exempt))
    return;
  if (exemptions.size() >= MaxExemptions)
    exemptions.erase(exemptions.begin());
  exemptions.push_back({reg, exempt});
}

void State::assume(Guard guard) {
  for (Exemption exemption : exemptions) {
    Value value = get(exemption.reg);
    if (exemption.guard == guard)
      set(exemption.reg, {0, value.region, value.offset});
  }
  llvm::erase_if(exemptions, [&](Exemption exemption) { return !get(exemption.reg).isSecret(); });
}

bool State::join(const State &other) {
  // An exemption survives if it is true on both sides.
  size_t exemptionCount = exemptions.size();
  llvm::erase_if(exemptions, [&](Exemption own) { return !other.isPublicIf(own.reg, own.guard); });
  bool changed = exemptions.size() != exemptionCount;
  for (Exemption exemption : other.exemptions)
    if (!get(exemption.reg).isSecret())
      exemptions.push_back(exemption);

  pages.resize(std::max(pages.size(), other.pages.size()));
  for (size_t index = 0; index < pages.size(); ++index) {
    if (pages[index].get() == (index < other.pages.size() ? other.pages[index].get() : nullptr))
      continue;
    for (Register reg = index * PageSize; reg < (index + 1) * PageSize; ++reg) {
      Value own = get(reg), joined = own.join(other.get(reg));
      if (reg > TemporaryCount && joined != own) {
        set(reg, joined);
        changed = true;
      }
    }
  }
  return changed;
}

} // namespace ringsmith::check
