#include "compiler/Distribute/Families.h"
#include "compiler/Distribute/Record.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

constexpr size_t kMaxCopies = 2;

Families::Families(func::FuncOp main, const Variants &variants) : variants(variants) {
  for (auto launch : main.getOps<LaunchOp>())
    assign(launch);
}

void Families::assign(LaunchOp launch) {
  auto waiting = llvm::to_vector(launch.getOps<InstanceOp>());
  auto covered = [&](const Family *family) {
    return size_t(llvm::count_if(
        waiting, [&](InstanceOp each) { return family->bodies.contains(variants.bodyOf(each)); }));
  };
  while (!waiting.empty()) {
    Family *best = nullptr;
    bool mayCopy = true;
    for (InstanceOp instance : waiting) {
      ArrayRef<Family *> known = copies[variants.bodyOf(instance)];
      mayCopy &= known.size() < kMaxCopies;
      for (Family *family : known)
        if (!best || covered(family) > covered(best))
          best = family;
    }
    if (!best || (mayCopy && covered(best) < waiting.size())) {
      best = &families.emplace_back();
      for (InstanceOp instance : waiting)
        if (BodyOp body = variants.bodyOf(instance); best->bodies.insert(body))
          copies[body].push_back(best);
    }
    llvm::erase_if(waiting, [&](InstanceOp instance) {
      bool belongs = best->bodies.contains(variants.bodyOf(instance));
      if (belongs)
        adopt(*best, instance);
      return belongs;
    });
  }
}

void Families::adopt(Family &family, InstanceOp instance) {
  homes[instance] = &family;
  BodyOp body = variants.bodyOf(instance);
  family.recordWords =
      std::max<size_t>(family.recordWords, firstWordOf(body, instance.getBindings().size()));
  ArrayType domain = instance.getDomain();
  for (unsigned row : llvm::seq(domain.getRow(), domain.getRow() + domain.getLimbs()))
    if (Variant variant{body, variants.arithmeticOf(body, row)};
        !llvm::is_contained(family.variants, variant))
      family.variants.push_back(variant);
}

} // namespace ringsmith
