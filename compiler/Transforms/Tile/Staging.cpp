#include "compiler/Transforms/Tile/Staging.h"
#include "compiler/Support/Program.h"
#include "compiler/Transforms/Tile/Steps.h"
#include "dialects/Support/NumberTheory.h"

#include <map>

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

/// Each map holds a column in registers beside that of the mix.
constexpr size_t kMaxStagedWork = 6;
/// Each part of the sources is an instance, and all of them must fit the arguments of one launch.
constexpr size_t kMaxSourceParts = 4;

static bool canStage(MixOp mix, const Settings &settings) {
  MatrixType matrix = mix.getMatrix().getType();
  ProgramOp program = programOf(mix);
  return matrix.getBits() <= kMaxModulusBits &&
         settings.canStage(program.getPasses(), matrix.getSources() + matrix.getCorrected(),
                           matrix.getBits());
}

SmallVector<Operation *> findStagedWork(StagesOp stages, const Settings &settings) {
  if (stages.getInverse() || stages.getHigh() != programOf(stages).getBasis().getLogN())
    return {};
  SmallVector<Operation *> work;
  SmallVector<Value> pending = {stages.getInputs().front()};
  unsigned wideMixes = 0;
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val().getDefiningOp();
    // These come from memory, wherever their user runs.
    if (isa<LoadOp, StagesOp>(op))
      continue;
    auto mix = dyn_cast<MixOp>(op);
    if (!op->hasOneUse() || (!mix && !op->hasTrait<Map>()) || work.size() == kMaxStagedWork)
      return {};
    if (mix && isWide(mix, settings) && (++wideMixes > 1 || !canStage(mix, settings)))
      return {};
    work.push_back(op);
    llvm::append_range(pending, llvm::make_filter_range(op->getOperands(), isArray));
  }
  return wideMixes == 1 ? work : SmallVector<Operation *>();
}

namespace {

class Stager {
public:
  Stager(std::vector<Launch> &launches, const Settings &settings)
      : launches(launches), settings(settings) {}

  void stage(Launch &launch) {
    // Mixes share their staged sources if they read and scale them alike.
    std::vector<SmallVector<Operation **>> sets;
    for (Group &group : launch.groups) {
      for (Operation *&op : group) {
        if (auto mix = dyn_cast<MixOp>(op); mix && isWide(mix, settings)) {
          auto set = llvm::find_if(
              sets, [&](auto &known) { return readAlike(cast<MixOp>(*known.front()), mix); });
          (set == sets.end() ? sets.emplace_back() : *set).push_back(&op);
        }
      }
    }
    for (ArrayRef<Operation **> mixes : sets)
      launch.sources.append(stage(mixes));
  }

private:
  static MatrixAttr matrixOf(MixOp mix) {
    return mix.getMatrix().getDefiningOp<MatrixOp>().getValue();
  }

  static bool readAlike(MixOp x, MixOp y) {
    auto key = [](MixOp mix) {
      MatrixAttr matrix = matrixOf(mix);
      MatrixType type = mix.getMatrix().getType();
      return std::tuple(mix.getView(), matrix.getSourceModulus(), matrix.getSourceCount(),
                        matrix.getFactors(), matrix.getOffsets(), matrix.getCorrectionModulus(),
                        matrix.getWeights(), type.getSources(), type.getDigits(), sourcesOf(mix));
    };
    return key(x) == key(y);
  }

  static ArrayType sourcesOf(MixOp mix) {
    return ArrayType::get(mix.getContext(),
                          arrayOf(mix).getShape().take_front(mix.getView().getType().getRank()),
                          matrixOf(mix).getSourceModulus(), matrixOf(mix).getSourceCount());
  }

  /// Replaces the mixes, in their groups too, and returns the groups that stage their sources.
  SmallVector<Group> stage(ArrayRef<Operation **> mixes) {
    auto first = cast<MixOp>(*mixes.front());
    MatrixType type = first.getMatrix().getType();
    OpBuilder b = OpBuilder::atBlockBegin(first->getBlock());
    Value staging =
        StagingOp::create(b, first.getLoc(),
                          b.getType<StagingType>(type.getSources(), type.getBits() <= 32 ? 4 : 8,
                                                 type.getCorrected() ? type.getBits() : 0));
    SmallVector<Group> sources = llvm::map_to_vector(
        writersOf(first, mixes.size()), [&](StoreOp store) { return takeProducer(store); });
    if (sources.empty())
      sources.push_back(readSources(first));
    for (Group &part : sources) {
      b.setInsertionPointAfter(part.back());
      part.push_back(DepositOp::create(b, first.getLoc(), staging, part.back()->getResult(0)));
    }

    for (Operation **slot : mixes) {
      auto mix = cast<MixOp>(*slot);
      b.setInsertionPoint(mix);
      *slot = StagedMixOp::create(b, mix.getLoc(), mix.getType(), staging, unscaled(b, mix));
      mix->replaceAllUsesWith(*slot);
      mix.erase();
    }
    return sources;
  }

  static Value unscaled(OpBuilder &b, MixOp mix) {
    MatrixAttr m = matrixOf(mix);
    MatrixType t = mix.getMatrix().getType();
    // A mix without own limbs may as well skip them. It then shares the body, and so the quads, of
    // one that does.
    BasisAttr basis = programOf(mix).getBasis();
    bool skipsOwn =
        t.getSkipsOwn() || llvm::none_of(moduliOf(basis, arrayOf(mix)), [&](uint64_t q) {
          return llvm::is_contained(moduliOf(basis, sourcesOf(mix)), q);
        });
    ArrayRef<uint64_t> none;
    return MatrixOp::create(b, mix.getLoc(),
                            b.getType<MatrixType>(t.getSources(), t.getBits(), t.getDigits(),
                                                  /*scaled=*/false, /*shifted=*/false,
                                                  t.getCorrected(), t.getBiased(),
                                                  /*copy=*/false, skipsOwn),
                            b.getAttr<MatrixAttr>(m.getSourceModulus(), m.getSourceCount(), none,
                                                  none, m.getCorrectionModulus(), m.getWeights(),
                                                  m.getEntries(), m.getBiases()));
  }

  /// A load of the sources, and the products and sums that the matrix asks for.
  static Group readSources(MixOp mix) {
    ImplicitLocOpBuilder b(mix.getLoc(), mix);
    MatrixAttr matrix = matrixOf(mix);
    Group group = {LoadOp::create(b, sourcesOf(mix), mix.getView())};
    if (llvm::any_of(matrix.getFactors(), [](uint64_t factor) { return factor != 1; })) {
      Value factors =
          ConstantsOp::create(b, b.getType<FactorsType>(), asSigned(matrix.getFactors()));
      group.push_back(ScaleOp::create(b, group.back()->getResult(0), factors));
    }
    if (llvm::any_of(matrix.getOffsets(), [](uint64_t offset) { return offset != 0; })) {
      Value terms = ConstantsOp::create(b, b.getType<TermsType>(), asSigned(matrix.getOffsets()));
      group.push_back(OffsetOp::create(b, group.back()->getResult(0), terms));
    }
    return group;
  }

  /// The stores that write a mix's sources, run by run of limbs, if those are a temporary that only
  /// `readers` mixes read.
  static SmallVector<StoreOp> writersOf(MixOp mix, size_t readers) {
    auto whole = mix.getView().getDefiningOp<ViewOp>();
    if (mix.getMatrix().getType().getScaled() || !whole.getBuffer().getDefiningOp<AllocOp>())
      return {};
    std::map<uint64_t, StoreOp> stores;
    for (Operation *view : whole.getBuffer().getUsers()) {
      for (Operation *user : view->getUsers()) {
        if (auto store = dyn_cast<StoreOp>(user))
          stores[cast<ViewOp>(view).getOffset()] = store;
        else if (readers-- == 0)
          return {};
      }
    }
    ArrayType sources = sourcesOf(mix);
    uint64_t end = whole.getOffset();
    for (auto [offset, store] : stores) {
      ArrayType part = arrayOf(store.getValue());
      if (offset != end || part.getShape() != sources.getShape() ||
          store.getView().getDefiningOp<ViewOp>().getStrides() != whole.getStrides())
        return {};
      end += part.getLimbs();
    }
    if (end != whole.getOffset() + sources.getLimbs() || stores.size() > kMaxSourceParts)
      return {};
    return llvm::to_vector(llvm::make_second_range(stores));
  }

  /// Takes the group that ends in a store out of its launch, without the store, if columns are all
  /// that it needs. Otherwise the new group loads what was stored.
  Group takeProducer(StoreOp store) {
    for (Launch &launch : launches) {
      for (Group &group : launch.groups) {
        if (group.back() != store || !isColumnWork(group))
          continue;
        Group taken = group;
        launch.groups.erase(&group);
        taken.pop_back_val()->erase();
        return taken;
      }
    }
    OpBuilder b(store.getContext());
    b.setInsertionPointAfter(store);
    return {LoadOp::create(b, store.getLoc(), store.getValue().getType(), store.getView())};
  }

  /// Whether a group is maps and inverse column passes that lead to its last store and nowhere
  /// else.
  static bool isColumnWork(const Group &group) {
    ArrayRef<Operation *> work = ArrayRef(group).drop_back();
    return !work.empty() && work.back() == group.back()->getOperand(1).getDefiningOp() &&
           llvm::all_of(work, [&](Operation *op) {
             auto stages = dyn_cast<StagesOp>(op);
             bool fits = op->hasTrait<Map>() || (stages && !stages.getFactors().empty());
             return fits && llvm::all_of(op->getUsers(), [&](Operation *user) {
                      return llvm::is_contained(group, user);
                    });
           });
  }

  std::vector<Launch> &launches;
  const Settings &settings;
};

} // namespace

void stageMixes(std::vector<Launch> &launches, const Settings &settings) {
  Stager stager(launches, settings);
  for (Launch &launch : launches)
    if (launch.shape.is(ShapeKind::Targets))
      stager.stage(launch);
}

} // namespace ringsmith
