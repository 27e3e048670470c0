// Everything besides the program that decides what is compiled.
#ifndef RINGSMITH_COMPILER_TARGET_SETTINGS_H
#define RINGSMITH_COMPILER_TARGET_SETTINGS_H

#include "compiler/Target/Device.h"
#include "compiler/Target/Schedule.h"
#include "compiler/Target/Target.h"

namespace ringsmith {

struct Settings {
  /// A block of a staged mix takes 32 adjacent columns.
  static constexpr int kStagedColumnBits = 5;

  Target target;
  Device device;
  Schedule schedule;
  /// The size of a residue in the operands and the workspace.
  unsigned storageBytes = 8;
  /// Whether the code asserts every bound as it runs.
  bool checked = false;

  /// The lanes of a CPU's vector: one for each stored word. Elsewhere there is one.
  unsigned vectorLanes() const { return std::max(device.vectorBytes / storageBytes, 1U); }
  /// A fused mix reads its sources again for each target limb. On a GPU that beats a kernel of its
  /// own until the tensor cores have four terms for a step.
  unsigned fusedMixTerms() const { return schedule.fusedMixTerms.value_or(device.isGpu() ? 4 : 2); }
  /// Whether a mix of `sources` limbs of `bits` bits can share a kernel with the first NTT pass.
  bool canStage(llvm::ArrayRef<int32_t> passes, unsigned sources, unsigned bits) const;
  /// The words in which a schedule may ask for arithmetic.
  llvm::SmallVector<llvm::StringRef> wordNames() const;
  /// The width of the primes that carry the most bits for the least work.
  unsigned cheapPrimeBits() const;

  /// From --target, --device, --schedule, --twiddles, --storage and --checked.
  static llvm::Expected<Settings> fromCommandLine();
};

} // namespace ringsmith

#endif
