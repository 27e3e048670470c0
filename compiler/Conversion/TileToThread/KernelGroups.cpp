#include "compiler/Conversion/TileToThread/KernelGroups.h"
#include "compiler/Conversion/TileToThread/Record.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

size_t KernelGroup::wordsFor(ArrayRef<InstanceOp> instances) const {
  return instances.size() * recordWords + llvm::sum_of(llvm::map_range(instances, listWordsOf));
}

KernelGroups::KernelGroups(ProgramOp program, const Variants &variants) : variants(variants) {
  moduleOf(program).walk([&](InstanceOp instance) {
    BodyOp body = variants.bodyOf(instance);
    KernelGroup &group = groups[body.getKernelAttr()];
    group.bodies.insert(body);
    group.recordWords =
        std::max<size_t>(group.recordWords, firstWordOf(body, instance.getBindings().size()));
    for (unsigned modulusIndex : instance.getModulusIndices())
      if (Variant variant{body, variants.arithmeticOf(body, modulusIndex)};
          !llvm::is_contained(group.variants, variant))
        group.variants.push_back(variant);
  });
}

} // namespace ringsmith
