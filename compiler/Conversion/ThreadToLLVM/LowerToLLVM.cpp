// tile-lower-to-llvm, which Passes.td describes.
#include "compiler/Conversion/ThreadToLLVM/Passes.h"
#include "compiler/Conversion/ThreadToLLVM/Primitives.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ringsmith::thread;

namespace ringsmith {
namespace {

constexpr int64_t kConstantMemoryBytes = 64 << 10;

class KernelLowering {
public:
  KernelLowering(ModuleOp module, Primitives &primitives)
      : module(module), primitives(primitives) {}

  int64_t getConstantBytes() const { return constantBytes; }

  void lower(KernelOp kernel) {
    IntegerBuilder b(kernel.getLoc(), kernel);
    LLVM::LLVMFuncOp function = primitives.declare(b, kernel);
    Block *entry = function.addEntryBlock(b);
    kernel.getBody()->getTerminator()->erase();
    entry->getOperations().splice(entry->end(), kernel.getBody()->getOperations());
    b.setInsertionPointToEnd(entry);
    LLVM::ReturnOp::create(b, ValueRange());

    parameters = entry->getArguments();
    function.walk([&](Operation *op) {
      if (!isa_and_nonnull<ThreadDialect>(op->getDialect()))
        return;
      b.setInsertionPoint(op);
      op->replaceAllUsesWith(lower(b, op));
      op->erase();
    });
  }

private:
  using Values = SmallVector<Value>;

  Values lower(IntegerBuilder &b, Operation *op) {
    if (std::optional<Values> hinted = primitives.lowerHinted(b, op))
      return *hinted;
    return llvm::TypeSwitch<Operation *, Values>(op)
        .Case([&](ReadOp read) { return lowerRead(b, read); })
        .Case([&](WriteOp write) { return lowerWrite(b, write); })
        .Case([&](ReverseOp bits) -> Values {
          return {LLVM::BitReverseOp::create(b, bits.getInput())};
        })
        .Case([&](ArgumentOp argument) -> Values {
          Value base = Primitives::advance(b, parameters.front(), argument.getBase());
          return {LLVM::LoadOp::create(
              b, argument.getType(), Primitives::advance(b, base, int32_t(argument.getOffset())))};
        })
        .Case([&](LookupOp lookup) -> Values {
          Value table = LLVM::AddressOfOp::create(b, globalFor(lookup));
          Value entry = LLVM::GEPOp::create(b, table.getType(), lookup.getType(), table,
                                            ValueRange(lookup.getIndex()));
          return {LLVM::LoadOp::create(b, lookup.getType(), entry)};
        })
        .Default([&](Operation *) { return primitives.lower(b, parameters, op); });
  }

  static Type accessTypeOf(TypeRange words) {
    return words.size() == 1 ? words.front()
                             : VectorType::get(int64_t(words.size()), words.front());
  }

  /// Also the alignment. A vector of a CPU's lanes is aligned only as one of its words is.
  static unsigned bytesOf(TypeRange words) {
    return words.size() *
           llvm::divideCeil(getElementTypeOrSelf(words.front()).getIntOrFloatBitWidth(), 8);
  }

  Values lowerRead(IntegerBuilder &b, ReadOp read) {
    TypeRange types = read.getResultTypes();
    Value pointer = primitives.pointer(b, parameters, read.getSpace(), read.getAddress(),
                                       int64_t(read.getOffset()), bytesOf(types), /*writes=*/false);
    auto load = LLVM::LoadOp::create(b, accessTypeOf(types), pointer, bytesOf(types));
    load.setInvariant(read.getSpace() == Space::Table);
    if (types.size() == 1)
      return {load};
    return llvm::map_to_vector<6>(llvm::seq(types.size()), [&](size_t index) -> Value {
      return LLVM::ExtractElementOp::create(b, load, b.number(index));
    });
  }

  Values lowerWrite(IntegerBuilder &b, WriteOp write) {
    ValueRange words = write.getWords();
    Value value = words.front();
    if (words.size() > 1) {
      value = LLVM::PoisonOp::create(b, accessTypeOf(words));
      for (auto [index, word] : llvm::enumerate(words))
        value = LLVM::InsertElementOp::create(b, value, word, b.number(index));
    }
    Value pointer = primitives.pointer(b, parameters, write.getSpace(), write.getAddress(),
                                       int64_t(write.getOffset()), bytesOf(words), /*writes=*/true);
    LLVM::StoreOp::create(b, value, pointer, bytesOf(words));
    return {};
  }

  LLVM::GlobalOp globalFor(LookupOp lookup) {
    Type type = lookup.getType();
    LLVM::GlobalOp &global = tables[{lookup.getTableAttr(), type}];
    if (global)
      return global;
    unsigned width = type.getIntOrFloatBitWidth();
    auto entries = llvm::map_to_vector(asWords(lookup.getTable()),
                                       [&](uint64_t entry) { return APInt(width, entry); });
    auto size = int64_t(entries.size());
    constantBytes += size * width / 8;
    auto b = OpBuilder::atBlockBegin(module.getBody());
    return global = LLVM::GlobalOp::create(
               b, module.getLoc(), LLVM::LLVMArrayType::get(type, size), /*isConstant=*/true,
               LLVM::Linkage::Internal, "table_" + std::to_string(tables.size()),
               DenseElementsAttr::get(RankedTensorType::get(size, type), entries), width / 8,
               primitives.constantAddressSpace());
  }

  ModuleOp module;
  Primitives &primitives;
  ValueRange parameters;
  DenseMap<std::pair<Attribute, Type>, LLVM::GlobalOp> tables;
  int64_t constantBytes = 0;
};

} // namespace

#define GEN_PASS_DEF_LOWERTOLLVM
#include "compiler/Conversion/ThreadToLLVM/Passes.h.inc"

namespace {

struct LowerToLLVMPass : impl::LowerToLLVMBase<LowerToLLVMPass> {
  LogicalResult run(ModuleOp module) override {
    if (findIn<func::FuncOp>(module) || findIn<tile::ProgramOp>(module))
      return mustFollow("tile-distribute");
    if (findIn<LLVM::LLVMFuncOp>(module))
      return mustPrecede(getArgument());
    if (moduleHas<modarith::ModArithDialect>())
      return mustFollow("modarith-lower");
    bool isCuda = settings().target.isCuda();
    for (auto kernel : module.getOps<KernelOp>())
      if (!isCuda && !kernel.getScratchBytes())
        return mustFollow("tile-serialize-threads");
    // A swap means nothing to a single thread.
    if (module.walk([](SwapOp) { return WalkResult::interrupt(); }).wasInterrupted())
      return mustFollow("tile-vectorize-threads");

    std::unique_ptr<Primitives> primitives =
        isCuda ? Primitives::forCuda(module, settings()) : Primitives::forHost(settings());
    KernelLowering lowering(module, *primitives);
    if (auto plan = findIn<PlanOp>(module))
      plan.erase();
    for (auto kernel : llvm::make_early_inc_range(module.getOps<KernelOp>())) {
      lowering.lower(kernel);
      kernel.erase();
    }
    if (isCuda && lowering.getConstantBytes() > kConstantMemoryBytes)
      return settingsError(module) << "the program has too many moduli for a GPU's constant memory";
    module->setDiscardableAttrs(ArrayRef<NamedAttribute>());

    LLVMTypeConverter types(module.getContext());
    RewritePatternSet patterns(module.getContext());
    populateSCFToControlFlowConversionPatterns(patterns);
    cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
    arith::populateArithToLLVMConversionPatterns(types, patterns);
    populateMathToLLVMConversionPatterns(types, patterns);
    LLVMConversionTarget target(*module.getContext());
    target.addLegalOp<ModuleOp>();
    ConversionConfig config;
    config.foldingMode = DialectConversionFoldingMode::Never;
    return applyFullConversion(module, target, std::move(patterns), config);
  }
};

} // namespace
} // namespace ringsmith
