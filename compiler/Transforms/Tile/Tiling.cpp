#include "compiler/Transforms/Tile/Tiling.h"
#include "compiler/Support/ByteProducts.h"
#include "compiler/Support/Program.h"
#include "compiler/Transforms/Tile/SharedMemory.h"

#include <numeric>

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

constexpr int kMaxRegisterBits = Schedule::kMaxRegisterBits;
constexpr int kMaxThreadBits = Schedule::kMaxThreadBits;
/// Four warps: one for each of a multiprocessor's schedulers.
constexpr int kUsualThreadBits = 7;
/// Radix 16, which takes a column of up to 256 words with a single exchange.
constexpr int kWideColumnRegisterBits = 4;
/// 8 KiB of words, so that a few operands' tiles fit the first-level cache.
constexpr int kUsualCpuTileBits = 10;

static_assert(Settings::kStagedColumnBits == LayoutAttr::kStagedColumnBits);

/// What a body asks of its tile.
struct Needs {
  /// The index bits of its butterflies.
  int low = 0, high = 0;
  /// How many fragments are alive during the butterflies.
  unsigned fragments = 1;
  unsigned loads = 0;
  /// The most sums that one of its loops carries.
  unsigned sums = 0;
  /// Whether a loop has no butterflies to hide its loads, so that many must be under way at once.
  bool hasPlainLoop = false;
  /// Whether it has a loop, and more loads after that than in it. Such a body fetches its operands.
  bool loadsAfterLoop = false;
  /// The terms of its widest mix.
  unsigned terms = 0;
  /// The coefficients of its largest launch.
  int64_t work = 0;
  /// The digits and polynomials of that launch, if it is staged.
  int64_t stagings = 0;
  KernelChoice choice;

  int span() const { return high - low; }
  /// Whether it works on one polynomial at a time, and loads no other.
  bool isLone() const { return fragments == 1 && loads <= 1; }
};

int64_t stagingsOf(LaunchOp launch, SymbolTable &symbols) {
  DenseMap<StagingOp, std::pair<unsigned, int64_t>> sources;
  for (auto instance : launch.getOps<InstanceOp>()) {
    for (auto deposit : symbols.lookup<BodyOp>(instance.getCallee()).getOps<DepositOp>()) {
      auto &[limbs, polynomials] = sources[instance.boundTo<StagingOp>(deposit.getStaging())];
      limbs += instance.getDomain().getLimbs();
      polynomials = llvm::product_of(instance.getDomain().getShape());
    }
  }
  int64_t count = 0;
  for (auto &[staging, sizes] : sources)
    count += sizes.second * llvm::divideCeil(sizes.first, staging.getType().getLimbs());
  return count;
}

llvm::MapVector<BodyOp, Needs> needsOf(ProgramOp program, const Settings &settings) {
  ModuleOp module = moduleOf(program);
  llvm::MapVector<BodyOp, Needs> all;
  for (auto body : module.getOps<BodyOp>()) {
    Needs &needs = all[body];
    needs.choice = choiceFor(body, settings.schedule);
    // A default pass that is too long for a block is meant for a cluster.
    if (std::optional<unsigned> pass = body.getShape().getPass(); pass && !needs.choice.cluster &&
                                                                  settings.device.isGpu() &&
                                                                  settings.schedule.passes.empty())
      needs.choice.cluster =
          1U << std::max(program.getPasses()[*pass] - int(Device::kBlockOfClusterBits), 0);
    body.walk([&](StagesOp stages) {
      auto loop = stages->getParentOfType<LoopOp>();
      needs.low = int(stages.getLow());
      needs.high = int(stages.getHigh());
      needs.fragments =
          std::max(needs.fragments, stages.getNumResults() + (loop ? loop.getNumResults() : 0));
    });
    body.walk([&](LoadOp) { ++needs.loads; });
    auto outside = unsigned(llvm::range_size(body.getOps<LoadOp>()));
    needs.loadsAfterLoop = contains<LoopOp>(body) && 2 * outside > needs.loads;
    body.walk([&](LoopOp loop) {
      needs.sums = std::max(needs.sums, loop.getNumResults());
      needs.hasPlainLoop |= !contains<StagesOp>(loop);
    });
    if (needs.span() > 0 && needs.hasPlainLoop && settings.device.isGpu())
      needs.fragments = std::max(needs.fragments, needs.sums + 1);
    // A loop's sums hide its loads, and the loads after it are few beside those of all its turns.
    if (needs.fragments > 1 && !body.getOps<LoopOp>().empty())
      needs.loads = std::min(needs.loads, needs.fragments);
    body.walk([&](MixOp mix) {
      MatrixType matrix = mix.getMatrix().getType();
      needs.terms = std::max(needs.terms, matrix.getSources() + matrix.getCorrected());
    });
  }
  SymbolTable symbols(module);
  module.walk([&](LaunchOp launch) {
    int64_t stagings = stagingsOf(launch, symbols);
    int64_t work = limbsOf(launch) << program.getBasis().getLogN();
    for (auto instance : launch.getOps<InstanceOp>()) {
      Needs &needs = all[symbols.lookup<BodyOp>(instance.getCallee())];
      needs.work = std::max(needs.work, work);
      needs.stagings = std::max(needs.stagings, stagings);
    }
  });
  return all;
}

class Tiler {
public:
  Tiler(ProgramOp program, const Settings &settings)
      : context(program.getContext()), settings(settings), device(settings.device),
        logN(int(program.getBasis().getLogN())),
        laneBits(int(llvm::Log2_32(settings.vectorLanes()))) {}

  static int clusterBits(const Needs &needs) {
    return int(llvm::Log2_32(needs.choice.cluster.value_or(1)));
  }

  int registerBits(ShapeAttr shape, const Needs &needs) const {
    int bits = 0;
    if (needs.choice.registerBits && (needs.span() > 0 || !shape.getPass())) {
      bits = int(*needs.choice.registerBits);
    } else if (needs.span() == 0) {
      // A thread of a pointwise body moves 16 bytes at a time. A thread of a mix holds all its
      // sources, and takes two coefficients if those fill at most half of its 128 registers.
      bits = shape.is(ShapeKind::Mix) ? int(needs.terms <= 16 || !device.isGpu()) : vectorBits();
      // Sums take two words each, and should leave half of the 128 registers to the rest.
      while (bits > 0 && (2 * needs.sums * settings.storageBytes << bits) > 256)
        --bits;
    } else {
      bits = device.isGpu() ? usualGpuRegisterBits(needs) : usualCpuRegisterBits(needs);
    }
    if (device.isGpu())
      bits = std::max(
          bits, std::min(needs.span() - kMaxThreadBits - clusterBits(needs), kMaxRegisterBits));
    return std::min(bits, logN - std::min(laneBits, logN / 2));
  }

  /// The bits that number the threads of a whole cluster.
  int threadBits(ShapeAttr shape, const Needs &needs) const {
    int registers = registerBits(shape, needs);
    int bits = kUsualThreadBits;
    if (needs.choice.threads) {
      bits = int(llvm::Log2_32(*needs.choice.threads));
    } else if (needs.terms > 8 && usesTensorCores(shape, needs)) {
      // Each block copies the matrix, so a large one should serve more threads.
      ++bits;
    } else if (!device.isGpu()) {
      bits = kUsualCpuTileBits - registers;
    } else if (needs.span() > 0) {
      // A tile of columns is 128 bytes wide (256 for wide columns) if the block stays small enough,
      // and never under 32.
      bool columns = needs.low > 0;
      int least =
          std::max<int>(LayoutAttr::kLaneBits, needs.span() + (columns ? 2 : 0) - registers);
      int lineBits = int(llvm::Log2_32(128 / settings.storageBytes));
      if (columns)
        bits = std::clamp(needs.span() + lineBits + takesWideColumns(needs) - registers, bits,
                          4 + lineBits);
      while (bits > least && needs.work >> (registers + bits) < 2 * int64_t(device.multiprocessors))
        --bits;
      bits = std::min(std::max(bits, least - clusterBits(needs)), kMaxThreadBits);
    }
    // On tensor cores, two of the thread bits select limbs.
    if (usesTensorCores(shape, needs))
      return std::min(bits, logN);
    // A vector's lanes need the lowest index bits beside those of the butterflies.
    int spanned = needs.span() + std::min(needs.low, laneBits);
    return std::min(std::max(bits + clusterBits(needs), spanned - registers), logN - registers);
  }

  Tiling tile(ShapeAttr shape, const Needs &needs, int threads) const {
    int registers = std::min(registerBits(shape, needs), logN - threads);
    Tiling tiling;
    tiling.registerCap = std::min(
        needs.choice.registerCap.value_or(usualRegisterCap(shape, needs, registers, threads)),
        Device::kRegisters >> std::min(threads - clusterBits(needs), kMaxThreadBits));
    tiling.cluster = 1U << clusterBits(needs);
    tiling.repeat = needs.choice.repeat.value_or(1);
    if (usesTensorCores(shape, needs)) {
      tiling.memory = tensorLayout(threads);
      return tiling;
    }

    // The tile has the bits of the butterflies, and then the lowest others.
    auto bits = llvm::to_vector(llvm::seq<int64_t>(needs.low, needs.high));
    for (int64_t bit = 0; int(bits.size()) < registers + threads; ++bit)
      if (!llvm::is_contained(bits, bit))
        bits.push_back(bit);
    // A vector holds adjacent words. To run the stages of those bits, it trades them for the
    // register bits above them, and so needs as many of those.
    int inLanes = std::min({laneBits, threads, needs.span() > 0 ? registers : laneBits});
    bool tradesLanes = needs.low == 0 && needs.high >= inLanes && inLanes > 0;
    int low = tradesLanes ? inLanes : needs.low;
    if (needs.high - low <= registers) {
      SmallVector<int64_t> window(bits);
      llvm::erase_if(
          window, [&](int64_t bit) { return bit < inLanes && (bit < low || bit >= needs.high); });
      tiling.memory = layout(ArrayRef(window).take_front(registers), bits);
      if (needs.high > low)
        tiling.phases.push_back({unsigned(low), unsigned(needs.high), tiling.memory});
    } else {
      splitIntoPhases(tiling, low, needs.high, registers, bits);
      // A thread that ends a row with four 8-byte words has a whole sector, and so needs no further
      // exchange. A fetch would read that sector twice, since it bypasses the first-level cache.
      if (device.isGpu() && low == 0 && registers == 2 && settings.storageBytes == 8 &&
          !needs.loadsAfterLoop)
        tiling.memory = tiling.phases.back().layout;
    }
    if (tradesLanes) {
      SmallVector<int64_t> window(tiling.memory.getRegisters());
      std::iota(window.begin(), window.begin() + inLanes, 0);
      tiling.phases.push_back({0, unsigned(inLanes), layout(window, bits)});
    }
    return tiling;
  }

  /// A staged block is up to four teams of four warps, which share the sources and deal out the
  /// targets. A launch of few blocks takes more teams, until it has the 512 threads that fill a
  /// multiprocessor's registers.
  int stagedThreadBits(const Needs &needs, int columnBits) const {
    constexpr int kTeamBits = LayoutAttr::kTeamBits;
    constexpr int kMostBits = kTeamBits + 2;
    if (needs.choice.threads)
      return std::clamp<int>(llvm::Log2_32(*needs.choice.threads), kTeamBits, kMostBits);
    int64_t blocks = needs.stagings << (logN - columnBits - int(LayoutAttr::kStagedColumnBits));
    int bits = kMostBits;
    while (bits > kTeamBits && blocks << bits > device.residentThreads())
      --bits;
    return bits;
  }

  /// A thread holds a whole column. A warp takes a source limb, so that it runs one arithmetic, and
  /// a quad takes four target limbs, as the tensor cores give them.
  Tiling tileStaged(ShapeAttr shape, const Needs &needs, int columnBits, int threadBits) const {
    int low = logN - columnBits;
    auto registers = llvm::to_vector(llvm::seq<int64_t>(low, logN));
    auto blocks = llvm::to_vector(llvm::seq<int64_t>(LayoutAttr::kStagedColumnBits, low));
    auto threads = llvm::to_vector(llvm::seq<int64_t>(LayoutAttr::kStagedColumnBits));
    threads.resize(threadBits, LayoutAttr::kLimbBit);
    Tiling tiling;
    tiling.memory = shape.is(ShapeKind::Sources)
                        ? LayoutAttr::get(context, registers, threads, blocks)
                        : quadLayoutOf(context, registers, ArrayRef(threads).drop_back(2), blocks);
    tiling.phases = {{unsigned(low), unsigned(logN), tiling.memory}};
    tiling.registerCap = std::min(needs.choice.name ? needs.choice.registerCap.value_or(128) : 128,
                                  Device::kRegisters >> threadBits);
    return tiling;
  }

private:
  void splitIntoPhases(Tiling &tiling, int lowest, int high, int registers,
                       ArrayRef<int64_t> bits) const {
    // The short phase comes first, so that its spare register bits are ones that share twiddles.
    while (high > lowest) {
      int low = high - ((high - lowest - 1) % registers + 1);
      auto window = llvm::to_vector(llvm::seq<int64_t>(high - registers, high));
      // On a GPU the lowest of those also make its accesses wider.
      for (int spare = 0; device.isGpu() && lowest == 0 &&
                          spare < std::min(low - (high - registers), vectorBits()) &&
                          llvm::is_contained(bits, spare) && spare < high - registers;
           ++spare)
        window[spare] = spare;
      tiling.phases.push_back({unsigned(low), unsigned(high), layout(window, bits)});
      high = low;
    }
    // After the last phase of a row, a warp holds adjacent words. It can read and write them in
    // whole lines and 16 bytes a lane, for an exchange that needs no other warp. A lone pass does
    // better to keep the layout of its first phase.
    int warpBits = registers + LayoutAttr::kLaneBits;
    if (device.isGpu() && lowest == 0 && int(bits.size()) >= warpBits && high < logN) {
      auto window = llvm::to_vector(llvm::seq<int64_t>(warpBits - registers, warpBits));
      std::iota(window.begin(), window.begin() + std::min(registers, vectorBits()), 0);
      tiling.memory = layout(window, bits);
      return;
    }
    // Read and write memory in the layout of the last phase whose warps cover whole lines. The
    // phases after it cannot, and from this one they take the fewest exchanges.
    tiling.memory = tiling.phases.front().layout;
    for (const Phase &phase : tiling.phases)
      if (settings.storageBytes << runBitsOf(phase.layout, settings) >= 128)
        tiling.memory = phase.layout;
  }

  /// The bits that number the words of a GPU's widest access, which is 16 bytes.
  int vectorBits() const { return 4 - int(llvm::Log2_32(settings.storageBytes)); }

  /// Whether a body only transforms long columns of 8-byte words, in several waves, and the
  /// schedule leaves its blocks alone. Such a launch waits on memory, so its tiles are twice as
  /// wide.
  bool takesWideColumns(const Needs &needs) const {
    const KernelChoice &choice = needs.choice;
    if (!device.isGpu() || choice.registerBits || choice.threads || choice.registerCap)
      return false;
    return needs.isLone() && needs.terms == 0 && settings.storageBytes == 8 && needs.low > 0 &&
           (needs.span() == 7 || needs.span() == 8) &&
           needs.work >> kWideColumnRegisterBits >= device.mostThreads();
  }

  /// A thread keeps up to 128 bytes under way, counting the operands that it loads later. An NTT
  /// pass of up to 9 bits takes three phases of radix 8, so there a thread holds 64 bytes and twice
  /// as many warps are resident. A small launch takes less, until each multiprocessor has the 8
  /// warps that keep its four schedulers busy.
  int usualGpuRegisterBits(const Needs &needs) const {
    if (takesWideColumns(needs))
      return kWideColumnRegisterBits;
    int room = 7 - int(llvm::Log2_32(settings.storageBytes));
    int bits = std::clamp(room - int(llvm::Log2_32_Ceil(std::max(needs.fragments, needs.loads))), 2,
                          needs.span() <= 9 ? std::min(room - 1, 4) : 4);
    while (bits > 2 && needs.work >> bits < 256 * int64_t(device.multiprocessors))
      --bits;
    // A block of 1,024 threads would leave each only 64 registers.
    return std::max(bits, std::min(needs.span() - (kMaxThreadBits - 1), 3));
  }

  /// Use the smallest radix that needs no more phases than the largest radix does. The largest
  /// takes half of the vector registers: 16 for a lone fragment on a CPU with 32, and otherwise 8.
  int usualCpuRegisterBits(const Needs &needs) const {
    int most = needs.isLone() && (device.vectorBytes == 64 || device.vectorBytes == 16) ? 4 : 3;
    int stages = std::max(needs.high - std::max(needs.low, laneBits), 1);
    return std::max<int>(llvm::divideCeil(stages, llvm::divideCeil(stages, most)), laneBits);
  }

  /// One step on the tensor cores takes four terms, so a mix of fewer would leave part of it idle.
  bool usesTensorCores(ShapeAttr shape, const Needs &needs) const {
    MixLowering usual = needs.terms >= 4 ? MixLowering::Bytes : MixLowering::Words;
    return shape.is(ShapeKind::Mix) && device.hasByteTensorCores() && logN > kUsualThreadBits &&
           needs.choice.mix.value_or(usual) == MixLowering::Bytes;
  }

  /// A quad's lanes take four limbs, eight quads a whole line, and the four registers the rows of
  /// two matrices.
  LayoutAttr tensorLayout(int threadBits) const {
    bool isNarrow = settings.storageBytes == 4;
    SmallVector<int64_t> quads = {1 + isNarrow, 2 + isNarrow, 3 + isNarrow};
    llvm::append_range(quads, llvm::seq<int64_t>(LayoutAttr::kLaneBits, threadBits));
    return quadLayoutOf(context, {0, isNarrow ? 1 : 4}, quads,
                        llvm::to_vector(llvm::seq<int64_t>(threadBits, logN)));
  }

  /// About twice the registers that the data takes. Of a multiprocessor's 65,536 registers, a cap
  /// of 64 keeps 1,024 threads resident, one of 80 three blocks of 256, and one of 128 two such
  /// blocks.
  unsigned usualRegisterCap(ShapeAttr shape, const Needs &needs, int registers, int threads) const {
    if (shape.is(ShapeKind::Mix)) {
      // On the tensor cores a thread holds 8 registers of sources for every four terms, 32 of
      // sums, and about 16 of entries, addresses and constants.
      unsigned live = 8 * llvm::divideCeil(needs.terms, 4) + 32 + 16;
      return live > 128 ? 255 : 128;
    }
    unsigned bytes = (needs.fragments * settings.storageBytes) << registers;
    if (bytes > 128 || needs.span() == 0 || needs.hasPlainLoop)
      return 128;
    // The blocks of a cluster wait for each other, so a multiprocessor needs a third one.
    if (needs.isLone() && bytes <= 64 && clusterBits(needs) > 0)
      return 40;
    // Rows in hundreds of waves gain more from further warps than they lose in registers.
    if (needs.isLone() && bytes <= 64 && needs.low == 0 && needs.span() < logN &&
        needs.work >> registers > int64_t(device.multiprocessors) << 15)
      return 48;
    bool isLight = (bytes <= 64 && needs.fragments == 1 && needs.loads <= 2) ||
                   (needs.isLone() && needs.span() == logN) || takesWideColumns(needs);
    // Under a cap of 80, a block of 512 threads would be alone on its multiprocessor.
    bool isLarge = 1 << (threads - clusterBits(needs)) == 512;
    return isLight || isLarge ? 64 : 80;
  }

  LayoutAttr layout(ArrayRef<int64_t> registerBits, ArrayRef<int64_t> tileBits) const {
    SmallVector<int64_t> registers;
    SmallVector<int64_t> threads;
    SmallVector<int64_t> blocks;
    for (int64_t bit = 0; bit < logN; ++bit) {
      if (llvm::is_contained(registerBits, bit))
        registers.push_back(bit);
      else
        (llvm::is_contained(tileBits, bit) ? threads : blocks).push_back(bit);
    }
    return LayoutAttr::get(context, registers, threads, blocks);
  }

  MLIRContext *context;
  const Settings &settings;
  const Device &device;
  int logN;
  /// The bits that number the lanes of a CPU's vector.
  int laneBits;
};

} // namespace

unsigned runBitsOf(LayoutAttr layout, const Settings &settings) {
  // A CPU's cache serves any order, as long as a vector holds adjacent words.
  if (!settings.device.isGpu()) {
    ArrayRef<int64_t> lanes = layout.getThreads().take_front(llvm::Log2_32(settings.vectorLanes()));
    return llvm::equal(lanes, llvm::seq<int64_t>(lanes.size())) ? LayoutAttr::kLaneBits : 0;
  }
  int64_t vectorBits = 4 - llvm::Log2_32(settings.storageBytes);
  int64_t bit = 0;
  while (bit < vectorBits && llvm::is_contained(layout.getRegisters(), bit))
    ++bit;
  while (llvm::is_contained(layout.getLanes(), bit))
    ++bit;
  return bit;
}

FailureOr<DenseMap<BodyOp, Tiling>> chooseTilings(ProgramOp program, const Settings &settings) {
  Tiler tiler(program, settings);
  llvm::MapVector<BodyOp, Needs> all = needsOf(program, settings);

  int columnBits = program.getPasses().front();

  // Among the bodies of one kernel, those with butterflies decide the number of threads.
  DenseMap<StringAttr, std::pair<bool, int>> threads;
  for (auto &[body, needs] : all) {
    std::pair<bool, int> &shared = threads[body.getKernelAttr()];
    int bits = body.isStaged() ? tiler.stagedThreadBits(needs, columnBits)
                               : tiler.threadBits(body.getShape(), needs);
    shared = std::max(shared, {needs.span() > 0 || body.isStaged(), bits});
  }
  DenseMap<BodyOp, Tiling> tilings;
  for (auto &[body, needs] : all) {
    int bits = threads[body.getKernelAttr()].second;
    if (body.isStaged()) {
      tilings[body] = tiler.tileStaged(body.getShape(), needs, columnBits, bits);
      continue;
    }
    int blockBits = bits - Tiler::clusterBits(needs);
    if (settings.device.isGpu() && blockBits > kMaxThreadBits && needs.span() > 0)
      return scheduleError(program, {"passes"})
             << "has one of " << needs.span() << " bits, which is more than a block can hold";
    if (blockBits < std::min<int>(bits, LayoutAttr::kLaneBits))
      return scheduleError(program, {"cluster"}) << "leaves a block less than a warp";
    tilings[body] = tiler.tile(body.getShape(), needs, bits);
  }
  return tilings;
}

} // namespace ringsmith
