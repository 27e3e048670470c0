// What the emitters of all kernels of a program share.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_EMISSION_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_EMISSION_H

#include "compiler/Conversion/TileToThread/Bindings.h"
#include "compiler/Conversion/TileToThread/KernelGroups.h"
#include "compiler/Conversion/TileToThread/Twiddles.h"

namespace ringsmith {

struct Emission {
  Emission(tile::ProgramOp program, const Settings &settings);

  /// A number for each variant in a kernel.
  size_t keyOf(const KernelGroup &group, Variant variant) const;
  /// Emits the key of the variant that runs the limb of the instance with this record.
  mlir::Value emitKey(IntegerBuilder &b, const KernelGroup &group, mlir::Value record,
                      mlir::Value limb) const;
  /// Appends the records of instances, each as long as the group's longest, and their lists.
  void writeRecords(const KernelGroup &group, llvm::ArrayRef<tile::InstanceOp> instances,
                    Arguments &arguments);

  tile::BasisAttr basis;
  const Settings &settings;
  Variants variants;
  Channels channels;
  Twiddles twiddles;
  RecordWriter records;
  /// The arithmetic of each modulus, and the distinct ones among those.
  llvm::SmallVector<modarith::ArithmeticAttr> arithmetics;
  llvm::SetVector<modarith::ArithmeticAttr> classes;
};

/// One dispatch of a group's kernel.
struct Batch {
  const KernelGroup *group;
  llvm::SmallVector<tile::InstanceOp> instances = {};
  int64_t jobs = 0;
  Arguments arguments = {};
};

/// The kernels in which a block works on one limb, or walks the limbs. Record.h has their
/// arguments.
llvm::SmallVector<Batch, 1> batchLimbJobs(Emission &emission, const KernelGroups &groups,
                                          tile::LaunchOp launch, size_t dispatchesBefore);
void emitLimbKernel(Emission &emission, const KernelGroup &group, thread::KernelOp kernel);

/// The kernels of staged mixes.
llvm::SmallVector<Batch, 1> batchStagedJobs(Emission &emission, const KernelGroups &groups,
                                            tile::LaunchOp launch);
void emitStagedKernel(Emission &emission, const KernelGroup &group, thread::KernelOp kernel);

} // namespace ringsmith

#endif
