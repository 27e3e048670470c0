#include "compiler/Conversion/TileToThread/KernelGroups.h"
#include "compiler/Conversion/TileToThread/Record.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

constexpr size_t kMaxCopies = 2;

size_t KernelGroup::wordsFor(ArrayRef<InstanceOp> instances) const {
  return instances.size() * recordWords + llvm::sum_of(llvm::map_range(instances, listWordsOf));
}

KernelGroups::KernelGroups(ProgramOp program, const Variants &variants) : variants(variants) {
  moduleOf(program).walk([&](LaunchOp launch) { assign(launch); });
}

void KernelGroups::assign(LaunchOp launch) {
  auto waiting = llvm::to_vector(launch.getOps<InstanceOp>());
  if (!waiting.empty() && variants.bodyOf(waiting.front()).isStaged())
    return assignTogether(waiting);
  auto covered = [&](const KernelGroup *group) {
    return size_t(llvm::count_if(
        waiting, [&](InstanceOp each) { return group->bodies.contains(variants.bodyOf(each)); }));
  };
  while (!waiting.empty()) {
    KernelGroup *best = nullptr;
    bool mayCopy = true;
    for (InstanceOp instance : waiting) {
      ArrayRef<KernelGroup *> known = copies[variants.bodyOf(instance)];
      mayCopy &= known.size() < kMaxCopies;
      for (KernelGroup *group : known)
        if (!best || covered(group) > covered(best))
          best = group;
    }
    if (!best || (mayCopy && covered(best) < waiting.size())) {
      best = &groups.emplace_back();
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

/// The two halves of a staged mix cannot be spread over kernels.
void KernelGroups::assignTogether(ArrayRef<InstanceOp> instances) {
  auto bodies =
      llvm::map_to_vector(instances, [&](InstanceOp each) { return variants.bodyOf(each); });
  auto known = llvm::find_if(groups, [&](const KernelGroup &group) {
    return llvm::all_of(bodies, [&](BodyOp body) { return group.bodies.contains(body); });
  });
  KernelGroup &group = known == groups.end() ? groups.emplace_back() : *known;
  group.bodies.insert_range(bodies);
  for (InstanceOp instance : instances)
    adopt(group, instance);
}

void KernelGroups::adopt(KernelGroup &group, InstanceOp instance) {
  homes[instance] = &group;
  BodyOp body = variants.bodyOf(instance);
  group.recordWords =
      std::max<size_t>(group.recordWords, firstWordOf(body, instance.getBindings().size()));
  ArrayType domain = instance.getDomain();
  for (unsigned modulusIndex :
       llvm::seq(domain.getFirstModulus(), domain.getFirstModulus() + domain.getLimbs()))
    if (Variant variant{body, variants.arithmeticOf(body, modulusIndex)};
        !llvm::is_contained(group.variants, variant))
      group.variants.push_back(variant);
}

} // namespace ringsmith
