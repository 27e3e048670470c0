#include "compiler/Backend/Bundle.h"
#include "compiler/Support/Program.h"
#include "dialects/Wide/Wide.h"

#include "llvm/Support/CRC.h"

using namespace mlir;
using ringsmith::thread::DispatchOp;

namespace ringsmith {

static_assert(std::endian::native == std::endian::little, "records are written as they lie");

template <typename Record>
static StringRef bytesOf(const Record &record) {
  return {reinterpret_cast<const char *>(&record), sizeof record};
}

/// Returns the record's index in its section.
template <typename Record>
uint32_t BundleWriter::append(unsigned kind, const Record &record) {
  sections[kind] += bytesOf(record);
  return sections[kind].size() / sizeof record - 1;
}

BundleWriter::BundleWriter(ModuleOp module, const Settings &settings) {
  auto plan = findIn<thread::PlanOp>(module);
  for (uint64_t q : plan.getBasis().getModuli())
    append(RS_SECTION_MODULI, q);
  for (int64_t word : plan.getConstants())
    append(RS_SECTION_CONSTANTS, word);
  addOperands(plan, settings);
  uint32_t setupCount = addLaunches(plan, addKernels(module, settings));
  append(RS_SECTION_TARGET,
         rs_format_target{.backend = settings.target.backend,
                          .architecture = settings.target.architecture,
                          .ptx_version = settings.target.ptxVersion,
                          .setup_count = setupCount,
                          .table_bytes = plan.getConstants().size() * sizeof(uint64_t) +
                                         plan.getTwiddleBytes(),
                          .workspace_bytes = plan.getWorkspaceBytes()});
}

/// The words that the format calls a range.
static Words rangeOf(wide::IntType type) {
  ArrayRef<uint64_t> below = type.getBelow();
  if (below.empty())
    return {uint64_t(type.getBits()),
            type.getWidth().isSigned ? RS_RANGE_SIGNED : RS_RANGE_UNSIGNED};
  APInt largest = APInt(64 * below.size(), below) - 1;
  Words range = {uint64_t(type.getBits()), RS_RANGE_LIMITED};
  range.append(largest.getRawData(), largest.getRawData() + type.getWordCount());
  return range;
}

void BundleWriter::addOperands(thread::PlanOp plan, const Settings &settings) {
  for (auto entry : plan.getSignature().getAsRange<tile::OperandAttr>()) {
    Type type = entry.getType();
    SmallVector<int64_t> shape = cast<poly::OperandType>(type).getWordShape();
    rs_format_operand operand = {.is_output = entry.getOutput() ? 1U : 0U,
                                 .word_bytes = settings.storageBytes,
                                 .rank = uint32_t(shape.size()),
                                 .first_modulus = entry.getFirstModulus(),
                                 .shape = {}};
    llvm::copy(shape, operand.shape);
    if (auto integers = dyn_cast<wide::IntType>(type)) {
      operand.first_modulus =
          RS_OPERAND_INTEGERS | sections[RS_SECTION_MODULI].size() / sizeof(uint64_t);
      for (uint64_t word : rangeOf(integers))
        append(RS_SECTION_MODULI, word);
    }
    append(RS_SECTION_OPERANDS, operand);
  }
}

llvm::StringMap<uint32_t> BundleWriter::addKernels(ModuleOp module, const Settings &settings) {
  llvm::StringMap<uint32_t> indices;
  for (auto kernel : module.getOps<thread::KernelOp>()) {
    bool waits = kernel.getAwaits() && settings.device.overlapsLaunches();
    indices[kernel.getName()] = append(
        RS_SECTION_KERNELS, rs_format_kernel{.name = uint32_t(sections[RS_SECTION_STRINGS].size()),
                                             .flags = (waits ? RS_KERNEL_WAITS : 0U) |
                                                      (settings.checked ? RS_KERNEL_CHECKED : 0U),
                                             .threads = uint32_t(kernel.getThreads()),
                                             .shared_bytes = uint32_t(kernel.getSharedBytes()),
                                             .scratch_bytes = kernel.getScratchBytes().value_or(0),
                                             .cluster = uint32_t(kernel.getCluster()),
                                             .reserved = 0});
    sections[RS_SECTION_STRINGS] += kernel.getName().str() + '\0';
  }
  return indices;
}

static rs_format_argument argumentFor(int32_t base, uint64_t word) {
  switch (base) {
  case DispatchOp::kNumber:
    return {RS_ARGUMENT_NUMBER, 0, word};
  case DispatchOp::kWorkspace:
    return {RS_ARGUMENT_WORKSPACE, 0, word};
  case DispatchOp::kTables:
    return {RS_ARGUMENT_TABLES, 0, word};
  default:
    return {RS_ARGUMENT_OPERAND, uint32_t(base), word};
  }
}

/// Returns the number of set-up launches, which come first.
uint32_t BundleWriter::addLaunches(thread::PlanOp plan, const llvm::StringMap<uint32_t> &kernels) {
  uint32_t setupCount = 0;
  rs_format_launch launch = {};
  // Launches with equal arguments share them, as most of a function's do from call to call.
  DenseMap<std::pair<Attribute, Attribute>, uint32_t> firstArguments;
  SymbolTable symbols(moduleOf(plan));
  for (auto dispatch : plan.getOps<DispatchOp>()) {
    setupCount += dispatch.isSetup() ? 1 : 0;
    launch.kernel = kernels.lookup(dispatch.getKernel());
    llvm::copy(dispatch.getGrid(), launch.grid);
    launch.grid[0] *= symbols.lookup<thread::KernelOp>(dispatch.getKernel()).getCluster();
    auto [first, isNew] = firstArguments.try_emplace(
        {dispatch.getBasesAttr(), dispatch.getWordsAttr()},
        sections[RS_SECTION_ARGUMENTS].size() / sizeof(rs_format_argument));
    launch.first_argument = first->second;
    launch.argument_count = dispatch.getWords().size();
    launch.first_dependency += std::exchange(launch.dependency_count, dispatch.getAfter().size());
    append(RS_SECTION_LAUNCHES, launch);
    if (isNew)
      for (auto [base, word] : llvm::zip(dispatch.getBases(), dispatch.getWords()))
        append(RS_SECTION_ARGUMENTS, argumentFor(base, word));
    for (int32_t earlier : dispatch.getAfter())
      append(RS_SECTION_DEPENDENCIES, uint32_t(setupCount + earlier));
  }
  return setupCount;
}

std::string BundleWriter::finish() const {
  std::string directory;
  std::string contents;
  size_t start = sizeof(rs_format_header) + sections.size() * sizeof(rs_format_section);
  for (const auto &[kind, bytes] : sections) {
    contents.resize(llvm::alignTo(contents.size(), 8));
    directory += bytesOf(rs_format_section{kind, start + contents.size(), bytes.size()});
    contents += bytes;
  }

  rs_format_header header = {.magic = {},
                             .version = RS_FORMAT_VERSION,
                             .checksum = 0,
                             .size = start + contents.size(),
                             .section_count = sections.size()};
  std::copy_n(RS_FORMAT_MAGIC, sizeof header.magic, header.magic);
  std::string file = bytesOf(header).str() + directory + contents;
  header.checksum =
      llvm::crc32(llvm::arrayRefFromStringRef(file).drop_front(offsetof(rs_format_header, size)));
  return file.replace(0, sizeof header, bytesOf(header));
}

} // namespace ringsmith
