// What the heuristics know of the machine that will run the code.
#ifndef RINGSMITH_COMPILER_TARGET_DEVICE_H
#define RINGSMITH_COMPILER_TARGET_DEVICE_H

#include "llvm/Support/Error.h"

namespace ringsmith {

/// The time of an instruction on native words, relative to the low half of a product.
struct Costs {
  unsigned nativeBits;
  double add;
  double multiplyWide;
  double fma64;
  /// Whether vectors do the arithmetic. A fold of u64 then costs four subtractions, not two.
  bool inVectors = false;
  /// Whether the low product of two double words is one instruction, as in AVX-512.
  bool hasDoubleProduct = false;

  int foldPrice(unsigned width) const { return inVectors && width == 64 ? 4 : 2; }
};

struct Device {
  /// Compute capabilities.
  static constexpr unsigned kOldestGpu = 70, kFirstWithByteTensorCores = 80,
                            kFirstWithAsyncCopies = 80, kFirstWithClusters = 90;
  /// Of a multiprocessor.
  static constexpr unsigned kRegisters = 1 << 16;

  /// The index bits of each block of a cluster that holds a whole limb.
  static constexpr unsigned kBlockOfClusterBits = 13;

  std::string name;
  /// The compute capability, 90 for sm_90. Zero for a CPU.
  unsigned architecture = 0;
  unsigned multiprocessors = 1;
  /// The most shared memory that one block can have.
  unsigned sharedBytes = 0;
  Costs costs = {};
  unsigned megahertz = 1;
  /// The bytes that a copy reads and writes.
  unsigned gigabytesPerSecond = 1;
  /// The second-level cache of a GPU.
  unsigned cacheMebibytes = 0;
  /// Of a CPU: the size of its vectors, or zero, and whether they multiply words of 52 bits.
  unsigned vectorBytes = 0;
  bool hasIfma = false;

  static std::vector<Device> builtIn();
  /// A CPU with one of the RS_ISA_ instruction sets, for operands in words of this size.
  static Device cpu(unsigned instructionSet, unsigned storageBytes);
  /// A typical GPU of this compute capability, or else of the nearest one.
  static Device typical(unsigned architecture);
  /// A built-in description, or that in a file.
  static llvm::Expected<Device> named(llvm::StringRef nameOrPath);

  bool isGpu() const { return architecture != 0; }
  /// The least time of a GPU for arithmetic, in the unit of the costs, and for traffic in memory.
  double floorMicroseconds(double work, double bytes) const {
    // A multiprocessor starts this many products of 32 bits in a cycle.
    constexpr double kMultipliers = 64;
    return std::max(work / (kMultipliers * multiprocessors * megahertz),
                    bytes / (1e3 * gigabytesPerSecond));
  }
  /// The most threads that a GPU holds at once, which leaves each 32 registers.
  int64_t mostThreads() const { return int64_t(multiprocessors) * (kRegisters / 32); }
  /// The threads of 128 registers that a GPU holds at once.
  int64_t residentThreads() const { return int64_t(multiprocessors) * (kRegisters / 128); }
  /// Whether a kernel can start while the one before it still runs.
  bool overlapsLaunches() const { return architecture >= 90; }
  bool hasByteTensorCores() const { return architecture >= kFirstWithByteTensorCores; }
  /// At a quarter of the integer rate, an f64 butterfly is slower than one in u64.
  bool hasFastF64() const { return costs.fma64 < 4; }
};

} // namespace ringsmith

#endif
