// NVPTX intrinsics are called by name, which spares the build the NVVM dialect.
#include "compiler/Conversion/ThreadToLLVM/Primitives.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace ringsmith::thread;

namespace ringsmith {
namespace {

enum AddressSpace : uint8_t { Global = 1, Shared = 3, Constant = 4, SharedInCluster = 7 };

constexpr const char *kEvictFirst =
    ".reg .b64 policy; createpolicy.fractional.L2::evict_first.b64 policy, 1.0; ";

class CudaPrimitives : public Primitives {
public:
  CudaPrimitives(ModuleOp module, const Settings &settings) : settings(settings) {
    auto b = OpBuilder::atBlockBegin(module.getBody());
    shared = LLVM::GlobalOp::create(b, module.getLoc(), LLVM::LLVMArrayType::get(b.getI8Type(), 0),
                                    /*isConstant=*/false, LLVM::Linkage::External, "shared_memory",
                                    Attribute(), /*alignment=*/16, Shared);
  }

  LLVM::LLVMFuncOp declare(IntegerBuilder &b, KernelOp kernel) override {
    auto type = LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(),
                                            {b.getType<LLVM::LLVMPointerType>()});
    auto function = LLVM::LLVMFuncOp::create(b, kernel.getName(), type);
    function.setCConv(LLVM::CConv::PTX_Kernel);
    auto arguments = LLVM::LLVMArrayType::get(b.getI64Type(), kernel.getArgumentCount());
    function.setArgAttr(0, LLVM::LLVMDialect::getByValAttrName(), TypeAttr::get(arguments));
    function.setArgAttr(0, LLVM::LLVMDialect::getAlignAttrName(), b.getI64IntegerAttr(8));

    SmallVector<Attribute> limits;
    limits.push_back(b.getStrArrayAttr({"nvvm.reqntid", std::to_string(kernel.getThreads())}));
    if (uint64_t cap = kernel.getRegisterCap())
      limits.push_back(b.getStrArrayAttr({"nvvm.maxnreg", std::to_string(cap)}));
    threads = kernel.getThreads();
    cluster = kernel.getCluster();
    if (cluster > 1)
      limits.push_back(b.getStrArrayAttr({"nvvm.cluster_dim", std::to_string(cluster)}));
    function.setPassthroughAttr(b.getArrayAttr(limits));
    return function;
  }

  unsigned constantAddressSpace() const override { return Constant; }

  Value pointer(IntegerBuilder &b, ValueRange, Space space, Value address, int64_t offset, unsigned,
                bool) override {
    if (space == Space::Peer) {
      Value own =
          advance(b, LLVM::AddressOfOp::create(b, shared), b.bitAnd(address, kPeerStride - 1));
      Value peer = b.add(b.shiftRight(address, llvm::Log2_64(kPeerStride)), offset / kPeerStride);
      Value mapped = call(b, "mapa.shared.cluster", {own, peer},
                          b.getType<LLVM::LLVMPointerType>(SharedInCluster));
      return advance(b, mapped, b.number(offset % kPeerStride));
    }
    Value base =
        space == Space::Shared
            ? advance(b, LLVM::AddressOfOp::create(b, shared), address)
            : LLVM::IntToPtrOp::create(b, b.getType<LLVM::LLVMPointerType>(Global), address);
    return advance(b, base, b.number(offset, address.getType().getIntOrFloatBitWidth()));
  }

  /// LLVM has no form for these, so they are PTX.
  std::optional<SmallVector<Value>> lowerHinted(IntegerBuilder &b, Operation *op) override {
    if (auto write = dyn_cast<WriteOp>(op); write && (write.getStreaming() || write.getMask())) {
      TypeRange words = write.getWords().getTypes();
      auto operands = llvm::to_vector(write.getWords());
      operands.push_back(write.getAddress());
      std::string guard;
      if (write.getMask()) {
        guard = llvm::formatv("@${0} ", operands.size());
        operands.push_back(write.getMask());
      }
      assembly(b,
               llvm::formatv("{0}st.global{1}{2} [${3}+{4}], {5};", guard,
                             write.getStreaming() ? ".cs" : "", suffixOf(words), words.size(),
                             write.getOffset(), listOf(words)),
               {}, operands);
      return SmallVector<Value>();
    }
    auto read = dyn_cast<ReadOp>(op);
    if (!read || (!read.getStreaming() && !read.getEarly()))
      return std::nullopt;
    TypeRange words = read.getResultTypes();
    std::string access = llvm::formatv("{0} {1}, [${2}+{3}]", suffixOf(words), listOf(words),
                                       words.size(), read.getOffset());
    std::string text = "ld.global.cg" + access + ";";
    if (read.getSpace() == Space::Table)
      text = "ld.global.ca" + access + ";";
    else if (!read.getEarly())
      text = "ld.global.cs" + access + ";";
    else if (read.getStreaming())
      text =
          "{ " + std::string(kEvictFirst) + "ld.global.cg.L2::cache_hint" + access + ", policy; }";
    return assembly(b, text, words, read.getAddress());
  }

  SmallVector<Value> lower(IntegerBuilder &b, ValueRange, Operation *op) override {
    auto read = [&](const Twine &name) {
      return call(b, "read.ptx.sreg." + name, {}, b.getI32Type());
    };
    if (isa<ThreadIdOp>(op)) {
      Value rank = b.bitAnd(read("ctaid.x"), cluster - 1);
      return {b.add(read("tid.x"), b.mul(rank, threads))};
    }
    if (auto block = dyn_cast<BlockIdOp>(op))
      return {b.shiftRight(read("ctaid." + Twine("xyz"[block.getAxis()])),
                           block.getAxis() == 0 ? llvm::Log2_64(cluster) : 0)};
    if (auto shuffle = dyn_cast<ShuffleOp>(op))
      return llvm::map_to_vector<6>(
          shuffle.getWords(), [&](Value word) { return lowerShuffle(b, word, shuffle.getLane()); });
    if (auto mma = dyn_cast<MmaOp>(op))
      return lowerMma(b, mma);
    if (auto product = dyn_cast<MultiplyAddOp>(op))
      return {lowerProduct(b, product)};
    if (isa<CrossHighOp>(op))
      return {onHalves(b, op->getOperands(),
                       "mul.lo.u32 t, $3, $4; mul.hi.u32 u, $3, $4; mad.lo.cc.u32 t, $2, $5, t; "
                       "madc.hi.cc.u32 $0, $2, $5, u; addc.u32 $1, 0, 0;")};

    if (auto barrier = dyn_cast<BarrierOp>(op)) {
      lowerBarrier(b, barrier.getScope());
    } else if (auto copy = dyn_cast<CopyOp>(op)) {
      lowerCopy(b, copy, b.bitAnd(read("tid.x"), 31));
    } else if (auto await = dyn_cast<AwaitCopiesOp>(op)) {
      assembly(b, llvm::formatv("cp.async.wait_group {0};", await.getPending()), {}, {});
    } else if (isa<AwaitOp>(op) && settings.device.overlapsLaunches()) {
      // Without a barrier, ptxas moves the wait before the work that was meant to precede it.
      lowerBarrier(b, Scope::Warp);
      // The next kernel may start once every block of this one has, and waits in its turn.
      call(b, "griddepcontrol.wait", {});
      call(b, "griddepcontrol.launch.dependents", {});
    }
    return {};
  }

private:
  static Value call(IntegerBuilder &b, const Twine &name, ValueRange operands, Type result = {}) {
    StringAttr intrinsic = b.getStringAttr("llvm.nvvm." + name);
    if (result)
      return LLVM::CallIntrinsicOp::create(b, result, intrinsic, operands).getResult(0);
    LLVM::CallIntrinsicOp::create(b, intrinsic, operands);
    return {};
  }

  /// Such as .v2.b64
  static std::string suffixOf(TypeRange words) {
    std::string vector = words.size() > 1 ? ".v" + std::to_string(words.size()) : "";
    return vector + ".b" + std::to_string(words.front().getIntOrFloatBitWidth());
  }

  /// Such as {$0, $1}
  static std::string listOf(TypeRange words) {
    auto names =
        llvm::map_range(llvm::seq(words.size()), [](size_t i) { return "$" + std::to_string(i); });
    return words.size() > 1 ? "{" + llvm::join(llvm::to_vector(names), ", ") + "}" : "$0";
  }

  /// ptxas makes one instruction of mad.lo.cc and madc.hi, but splits mad.wide in three.
  static Value lowerProduct(IntegerBuilder &b, MultiplyAddOp product) {
    std::string text = "mad.lo.cc.u32 t, $4, $6, $2; madc.hi.u32 u, $4, $6, $3; ";
    if (product.getBits() == 64)
      text += "mad.lo.u32 u, $4, $7, u; mad.lo.u32 u, $5, $6, u; ";
    return onHalves(b, product->getOperands(), text + "mov.b32 $0, t; mov.b32 $1, u;");
  }

  /// A word from PTX on the halves of words, low before high, with the spare registers t and u.
  static Value onHalves(IntegerBuilder &b, ValueRange words, const std::string &text) {
    auto pair = VectorType::get(2, b.getI32Type());
    SmallVector<Value> halves;
    for (Value word : words)
      halves.append({b.resize(word, 32), b.resize(b.shiftRight(word, 32), 32)});
    Value result = LLVM::PoisonOp::create(b, pair);
    for (auto [index, half] :
         llvm::enumerate(assembly(b, "{ .reg .b32 t, u; " + text + " }",
                                  {b.getI32Type(), b.getI32Type()}, halves, /*isPure=*/true)))
      result = LLVM::InsertElementOp::create(b, result, half, b.number(index));
    return LLVM::BitcastOp::create(b, b.getI64Type(), result);
  }

  /// Unless it is pure, PTX keeps its place among barriers and accesses. Results are numbered
  /// first.
  static SmallVector<Value> assembly(IntegerBuilder &b, const std::string &text, TypeRange results,
                                     ValueRange operands, bool isPure = false) {
    auto letterOf = [](Type type) -> std::string {
      return type.isInteger(64) ? "l" : type.isInteger(1) ? "b" : "r";
    };
    auto constraints =
        llvm::map_to_vector(results, [&](Type type) { return "=" + letterOf(type); });
    llvm::append_range(constraints, llvm::map_range(operands.getTypes(), letterOf));
    if (!isPure)
      constraints.emplace_back("~{memory}");
    SmallVector<Type> type(results);
    if (results.size() > 1)
      type = {LLVM::LLVMStructType::getLiteral(b.getContext(), llvm::to_vector(results))};
    auto op = LLVM::InlineAsmOp::create(
        b, type, operands, text, llvm::join(constraints, ","), /*has_side_effects=*/!isPure,
        /*is_align_stack=*/false, LLVM::tailcallkind::TailCallKind::None, LLVM::AsmDialectAttr(),
        ArrayAttr());
    return results.size() > 1 ? fieldsOf(b, op.getRes(), results.size())
                              : SmallVector<Value>(op->getResults());
  }

  static SmallVector<Value> fieldsOf(IntegerBuilder &b, Value structure, size_t count) {
    return llvm::map_to_vector(llvm::seq<int64_t>(int64_t(count)), [&](int64_t index) -> Value {
      return LLVM::ExtractValueOp::create(b, structure, index);
    });
  }

  void lowerCopy(IntegerBuilder &b, CopyOp copy, Value lane) {
    Value target = LLVM::PtrToIntOp::create(
        b, b.getI32Type(), advance(b, LLVM::AddressOfOp::create(b, shared), copy.getTarget()));
    std::string text = "{ ";
    if (copy.getStreaming()) {
      text += kEvictFirst;
      // From a register plus a uniform one, ptxas 13.0 makes an illegal copy with a cache hint.
      target = lowerShuffle(b, target, lane);
    }
    for (auto [index, offset] : llvm::enumerate(copy.getOffsets()))
      text += llvm::formatv("cp.async.cg.shared.global{0} [$0+{1}], [$1+{2}], 16{3}; ",
                            copy.getStreaming() ? ".L2::cache_hint" : "",
                            index * threads * CopyOp::kBytes, offset,
                            copy.getStreaming() ? ", policy" : "");
    assembly(b, text + "cp.async.commit_group; }", {}, {target, copy.getSource()});
  }

  static void lowerBarrier(IntegerBuilder &b, Scope scope) {
    if (scope == Scope::Cluster) {
      call(b, "barrier.cluster.arrive.aligned", {});
      call(b, "barrier.cluster.wait.aligned", {});
    } else if (scope == Scope::Block) {
      call(b, "barrier.cta.sync.aligned.all", b.number(0));
    } else {
      call(b, "bar.warp.sync", b.number(UINT32_MAX));
    }
  }

  static Value lowerShuffle(IntegerBuilder &b, Value word, Value lane) {
    unsigned width = word.getType().getIntOrFloatBitWidth();
    Value result = b.number(0, width);
    for (unsigned low = 0; low < width; low += 32) {
      Value half =
          call(b, "shfl.sync.idx.i32",
               {b.number(UINT32_MAX), b.resize(b.shiftRight(word, low), 32), lane, b.number(31)},
               b.getI32Type());
      result = b.bitOr(b.shiftLeft(b.resize(half, width), low), result);
    }
    return result;
  }

  static SmallVector<Value> lowerMma(IntegerBuilder &b, MmaOp mma) {
    auto type =
        LLVM::LLVMStructType::getLiteral(b.getContext(), llvm::to_vector(mma.getResultTypes()));
    std::string name = llvm::formatv("mma.m16n8k{0}.row.col.u8", 16 * mma.getRightCount());
    return fieldsOf(b, call(b, name, mma.getWords(), type), mma.getNumResults());
  }

  const Settings &settings;
  LLVM::GlobalOp shared;
  int64_t threads = 0, cluster = 1;
};

} // namespace

std::unique_ptr<Primitives> Primitives::forCuda(ModuleOp module, const Settings &settings) {
  return std::make_unique<CudaPrimitives>(module, settings);
}

} // namespace ringsmith
