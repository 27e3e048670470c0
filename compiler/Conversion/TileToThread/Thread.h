// What the parts of a body's emitter share: where the thread is, and the modulus it works under.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_THREAD_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_THREAD_H

#include "compiler/Conversion/TileToThread/Record.h"
#include "compiler/Conversion/TileToThread/Variants.h"
#include "compiler/Support/Integers.h"
#include "compiler/Support/SharedLayout.h"
#include "compiler/Target/Settings.h"

namespace ringsmith {

/// A thread's words of one fragment, by register number.
using Registers = llvm::SmallVector<mlir::Value, 16>;

/// That of a CPU.
constexpr int64_t kCacheLineBytes = 64;

/// The threads of a block that run as one vector on a CPU.
inline unsigned vectorLanesOf(tile::LayoutAttr layout, const Settings &settings) {
  return std::min(settings.vectorLanes(), layout.getThreadCount());
}

/// A word of the launch's arguments, counted from the byte offset `base`.
inline mlir::Value argumentAt(IntegerBuilder &b, mlir::Value base, unsigned word,
                              unsigned width = 32) {
  return thread::ArgumentOp::create(b, b.getIntegerType(width), base, word * kWordBytes);
}

/// Builds modarith operations, still without bounds, under one modulus.
class Residues {
public:
  Residues() = default;
  Residues(IntegerBuilder &builder, modarith::ArithmeticAttr arithmetic, mlir::Value modulusIndex)
      : b(&builder),
        modulus(modarith::ModulusOp::create(
            builder, builder.getType<modarith::ModulusType>(arithmetic), modulusIndex)) {}

  modarith::Arithmetic rules() const { return modarith::arithmeticOf(modulus).getRules(); }

  template <typename Op, typename... Operands>
  mlir::Value make(const Operands &...operands) const {
    return Op::create(*b, b->getType<modarith::WordType>(), modulus, operands...);
  }

  mlir::Value fromInteger(mlir::Value integer, modarith::Bound bound = 1) const {
    return make<modarith::ImportOp>(integer, llvm::APFloat(bound));
  }

  mlir::Value toInteger(mlir::Value word, unsigned bytes) const {
    return modarith::ExportOp::create(*b, b->getIntegerType(8 * bytes), modulus, word);
  }

  mlir::Type bitsType() const { return b->getIntegerType(8 * rules().wordBytes()); }

  mlir::Value pack(mlir::Value word, mlir::FlatSymbolRefAttr channel) const {
    return modarith::PackOp::create(*b, bitsType(), modulus, word, channel);
  }

  mlir::Value unpack(mlir::Value bits, mlir::FlatSymbolRefAttr channel) const {
    return make<modarith::UnpackOp>(bits, channel);
  }

  modarith::AccumulateOp accumulate(mlir::Value high, mlir::Value low, mlir::Value x,
                                    mlir::Value y) const {
    return modarith::AccumulateOp::create(*b, high.getType(), bitsType(), modulus, high, low, x, y);
  }

  mlir::Value constantOf(mlir::Value quotient) const {
    return modarith::ConstantOfOp::create(*b, bitsType(), modulus, quotient);
  }

  /// What `constantProduct` needs of a constant's words.
  Registers decode(llvm::ArrayRef<mlir::Value> constant) const {
    return llvm::map_to_vector<16>(
        constant.take_back(rules().isSplit() ? 2 : 1),
        [&](mlir::Value word) { return make<modarith::DecodeOp>(word); });
  }

  /// The words of the constant that is the product of two, as `times` takes them.
  Registers constantProduct(const Registers &decoded, llvm::ArrayRef<mlir::Value> constant) const {
    Registers words;
    for (mlir::Value factor : decoded)
      words.push_back(modarith::EncodeOp::create(*b, bitsType(), modulus, times(factor, constant)));
    return rules().hasQuotients() ? Registers{constantOf(words[0]), words[0]} : words;
  }

  /// x times a constant, of which `words` has at least as many words as this arithmetic takes.
  mlir::Value times(mlir::Value x, llvm::ArrayRef<mlir::Value> words) const {
    return make<modarith::MulConstantOp>(
        x, mlir::ValueRange(words.take_front(rules().constantWords())));
  }

private:
  IntegerBuilder *b = nullptr;
  mlir::Value modulus;
};

/// Declares the module's channels.
class Channels {
public:
  explicit Channels(mlir::ModuleOp module) : b(mlir::OpBuilder::atBlockBegin(module.getBody())) {}

  mlir::FlatSymbolRefAttr fresh() {
    return mlir::FlatSymbolRefAttr::get(modarith::ChannelOp::create(
        b, b.getUnknownLoc(), "channel." + std::to_string(count++), mlir::FloatAttr()));
  }

  /// The channel of the limbs of a lazy buffer that use this arithmetic.
  mlir::FlatSymbolRefAttr ofBuffer(int64_t number, modarith::ArithmeticAttr arithmetic) {
    mlir::FlatSymbolRefAttr &channel = buffers[{number, arithmetic}];
    return channel ? channel : channel = fresh();
  }

private:
  mlir::OpBuilder b;
  unsigned count = 0;
  llvm::DenseMap<std::pair<int64_t, mlir::Attribute>, mlir::FlatSymbolRefAttr> buffers;
};

struct Thread {
  IntegerBuilder &b;
  const Settings &settings;
  const Variants &variants;
  Channels &channels;
  tile::BasisAttr basis;
  Variant variant;
  /// The byte offset of the instance's record.
  mlir::Value record;

  mlir::Value id = {};
  /// The number of the block's tile in its limb.
  mlir::Value tile = {};
  /// The index on each axis of the grid, and then on that of each loop around the current code.
  llvm::SmallVector<mlir::Value> axes = {};
  /// The limb's number in the instance, and its modulus's index in the basis.
  mlir::Value limb = {}, modulusIndex = {};
  Residues residues = {};
  /// Whether the thread's limb exists, if that is in doubt.
  mlir::Value active = {};
  /// Whether the launch before this one may still be running.
  bool isEarly = false;

  void moveToLimb(mlir::Value number) {
    limb = number;
    modulusIndex = b.add(recordWord(FirstModulusWord), limb);
    residues = Residues(b, variant.arithmetic, modulusIndex);
  }

  /// Sets the first `rank` axes to the index of the instance's polynomial with this number.
  void moveToPolynomial(mlir::Value number, unsigned rank) {
    axes.resize(rank);
    for (unsigned axis = rank; axis-- > 1;) {
      mlir::Value extent = recordWord(FirstExtentWord + axis - 1);
      mlir::Value outer = mlir::arith::DivUIOp::create(b, number, extent);
      axes[axis] = b.sub(number, b.mul(outer, extent));
      number = outer;
    }
    if (rank > 0)
      axes.front() = number;
  }

  mlir::Value recordWord(unsigned word, unsigned width = 32) const {
    return argumentAt(b, record, word, width);
  }

  mlir::Value bindingWord(mlir::Value binding, unsigned word, unsigned width = 32) const {
    unsigned number = mlir::cast<mlir::BlockArgument>(binding).getArgNumber();
    return recordWord(firstWordOf(variant.body, number) + word, width);
  }

  /// address + index * stride, for an index of 32 bits.
  mlir::Value advance(mlir::Value address, mlir::Value index,
                      IntegerBuilder::Operand stride) const {
    return b.add(address, b.mul(b.resize(index, 64), stride));
  }

  /// `count` adjacent words of the tables, in one access.
  Registers readTable(mlir::Value address, int64_t offset, unsigned count,
                      unsigned bytes = kWordBytes) const {
    llvm::SmallVector<mlir::Type> types(count, b.getIntegerType(8 * bytes));
    return Registers(
        thread::ReadOp::create(b, types, thread::Space::Table, address, offset).getWords());
  }

  Registers shuffle(const Registers &words, mlir::Value lane) const {
    return Registers(thread::ShuffleOp::create(b, mlir::ValueRange(words).getTypes(), lane, words)
                         .getReceived());
  }

  llvm::ArrayRef<int64_t> blockThreadsOf(tile::LayoutAttr layout) const {
    return ringsmith::blockThreadsOf(variant.body, layout);
  }

  /// The sum of weights[i] over the index bits i that this thread has set, in all its registers.
  mlir::Value weigh(tile::LayoutAttr layout, llvm::ArrayRef<int64_t> weights) const {
    auto pick = [&](llvm::ArrayRef<int64_t> bits) {
      return llvm::map_to_vector(bits, [&](int64_t bit) { return bit < 0 ? 0 : weights[bit]; });
    };
    return b.add(b.spread(id, pick(layout.getThreads())), b.spread(tile, pick(layout.getBlocks())));
  }

  /// The same for the bits that register `r` adds.
  static int64_t weighRegister(tile::LayoutAttr layout, unsigned r,
                               llvm::ArrayRef<int64_t> weights) {
    int64_t sum = 0;
    for (auto [position, bit] : llvm::enumerate(layout.getRegisters()))
      sum += (r >> position & 1) * weights[bit];
    return sum;
  }
};

} // namespace ringsmith

#endif
