#include "compiler/Conversion/TileToThread/Emission.h"

using namespace mlir;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {

Emission::Emission(ProgramOp program, const Settings &settings)
    : basis(program.getBasis()), settings(settings), variants(program, settings.device.hasIfma),
      channels(moduleOf(program)), twiddles(basis), records(basis, variants, settings.storageBytes),
      arithmetics(arithmeticsIn(program.getArithmeticAttr())),
      classes(llvm::from_range, arithmetics) {}

static bool hasOneClass(const KernelGroup &group) {
  return BodyOp(group.bodies.front()).walksLimbs() || group.variants.size() == group.bodies.size();
}

size_t Emission::keyOf(const KernelGroup &group, Variant variant) const {
  size_t own = hasOneClass(group) ? 0 : llvm::find(classes, variant.arithmetic) - classes.begin();
  return group.numberOf(variant.body) * classes.size() + own;
}

Value Emission::emitKey(IntegerBuilder &b, const KernelGroup &group, Value record,
                        Value limb) const {
  Value key = b.mul(argumentAt(b, record, BodyWord), classes.size());
  if (hasOneClass(group))
    return key;
  auto classOfModulus = llvm::map_to_vector(arithmetics, [&](auto each) -> uint64_t {
    return llvm::find(classes, each) - classes.begin();
  });
  return b.add(key, b.lookUp(b.add(argumentAt(b, record, FirstModulusWord), limb), classOfModulus));
}

void Emission::writeRecords(const KernelGroup &group, ArrayRef<InstanceOp> instances,
                            Arguments &arguments) {
  size_t firstListWord = arguments.words.size() + instances.size() * group.recordWords;
  Arguments lists;
  for (InstanceOp instance : instances) {
    BodyOp body = variants.bodyOf(instance);
    size_t end = arguments.words.size() + group.recordWords;
    records.write(instance, group.numberOf(body), arguments, firstListWord, lists);
    arguments.padTo(end);
    if (needsTwiddles(body))
      for (unsigned index : instance.getModulusIndices())
        twiddles.needModulus(index, variants.arithmeticOf(body, index));
  }
  arguments.bases.append(lists.bases);
  arguments.words.append(lists.words);
}

} // namespace ringsmith
