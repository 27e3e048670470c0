// tile-form-kernels, which Passes.td describes.
#include "compiler/Transforms/Tile/KernelNames.h"
#include "compiler/Transforms/Tile/Passes.h"

#include <deque>

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

constexpr size_t kMaxCopies = 2;

struct Kernel {
  SetVector<BodyOp> bodies;
  SmallVector<InstanceOp> instances;
};

class KernelFormer {
public:
  explicit KernelFormer(ModuleOp module) : symbols(module) {}

  void assign(LaunchOp launch) {
    auto waiting = llvm::to_vector(launch.getOps<InstanceOp>());
    if (!waiting.empty() && bodyOf(waiting.front()).isStaged())
      return assignTogether(waiting);
    while (!waiting.empty()) {
      Kernel &kernel = kernelForMostOf(waiting);
      llvm::erase_if(waiting, [&](InstanceOp instance) {
        bool belongs = kernel.bodies.contains(bodyOf(instance));
        if (belongs)
          kernel.instances.push_back(instance);
        return belongs;
      });
    }
  }

  /// Gives each kernel its name, and bodies of its own.
  void finish() {
    llvm::StringMap<unsigned> counts;
    for (Kernel &kernel : kernels) {
      std::string name = kernelNameOf(kernel.bodies.getArrayRef());
      if (unsigned count = ++counts[name]; count > 1)
        name += "_" + std::to_string(count);
      DenseMap<BodyOp, BodyOp> own;
      for (BodyOp body : kernel.bodies) {
        BodyOp copy = own[body] = body.getKernel() ? body.clone() : body;
        if (copy != body)
          symbols.insert(copy, std::next(body->getIterator()));
        copy.setKernel(name);
      }
      for (InstanceOp instance : kernel.instances)
        instance.setCallee(own[bodyOf(instance)].getSymName());
    }
  }

private:
  BodyOp bodyOf(InstanceOp instance) const { return symbols.lookup<BodyOp>(instance.getCallee()); }

  Kernel &kernelForMostOf(ArrayRef<InstanceOp> instances) {
    auto covered = [&](const Kernel *kernel) {
      return size_t(llvm::count_if(
          instances, [&](InstanceOp each) { return kernel->bodies.contains(bodyOf(each)); }));
    };
    Kernel *best = nullptr;
    bool mayCopy = true;
    for (InstanceOp instance : instances) {
      ArrayRef<Kernel *> known = copies[bodyOf(instance)];
      mayCopy &= known.size() < kMaxCopies;
      for (Kernel *kernel : known)
        if (!best || covered(kernel) > covered(best))
          best = kernel;
    }
    if (best && (!mayCopy || covered(best) == instances.size()))
      return *best;
    Kernel &kernel = kernels.emplace_back();
    for (InstanceOp instance : instances)
      if (kernel.bodies.insert(bodyOf(instance)))
        copies[bodyOf(instance)].push_back(&kernel);
    return kernel;
  }

  /// The two halves of a staged mix cannot be spread over kernels.
  void assignTogether(ArrayRef<InstanceOp> instances) {
    auto bodies = llvm::map_to_vector(instances, [&](InstanceOp each) { return bodyOf(each); });
    auto known = llvm::find_if(kernels, [&](const Kernel &kernel) {
      return llvm::all_of(bodies, [&](BodyOp body) { return kernel.bodies.contains(body); });
    });
    Kernel &kernel = known == kernels.end() ? kernels.emplace_back() : *known;
    kernel.bodies.insert_range(bodies);
    kernel.instances.append(instances.begin(), instances.end());
  }

  SymbolTable symbols;
  std::deque<Kernel> kernels;
  DenseMap<BodyOp, SmallVector<Kernel *>> copies;
};

} // namespace

#define GEN_PASS_DEF_FORMKERNELS
#include "compiler/Transforms/Tile/Passes.h.inc"

namespace {

struct FormKernelsPass : impl::FormKernelsBase<FormKernelsPass> {
  LogicalResult runOnProgram(ProgramOp program) override {
    auto bodies = getOperation().getOps<BodyOp>();
    unsigned mixes = 0;
    for (BodyOp body : bodies) {
      if (body.getKernel())
        return mustPrecede(getArgument());
      if (body.walksLimbs())
        body.setMixNumber(mixes++);
    }
    const Schedule &schedule = settings().schedule;
    if (size_t given = schedule.mix.values.size(); given > 1 && given != mixes)
      return scheduleError(program, {"mix"})
             << "needs one value, or one for each of the " << mixes << " mixes";

    KernelFormer former(getOperation());
    getOperation().walk([&](LaunchOp launch) { former.assign(launch); });
    former.finish();
    for (const KernelChoice &choice : schedule.kernels)
      if (llvm::none_of(bodies, [&](BodyOp body) { return body.getKernel() == choice.name; }))
        return scheduleError(program, {"kernels"})
               << "names \"" << choice.name.value_or("")
               << "\", which is no kernel on this program's polynomials; `inspect` lists those";
    return success();
  }
};

} // namespace
} // namespace ringsmith
