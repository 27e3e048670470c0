// Which arithmetic a body runs in. A variant is a body specialised for one arithmetic, and a body
// has a variant for each arithmetic that its limbs need.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_VARIANTS_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_VARIANTS_H

#include "compiler/Support/Program.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace ringsmith {

struct Variant {
  tile::BodyOp body;
  modarith::ArithmeticAttr arithmetic;

  bool operator==(const Variant &) const = default;
};

class Variants {
public:
  Variants(tile::ProgramOp program, bool hasIfma);

  tile::BodyOp bodyOf(tile::InstanceOp instance) const {
    return bodies.lookup(instance.getCalleeAttr().getAttr());
  }

  /// The arithmetic in which a body works on a modulus of the basis.
  modarith::ArithmeticAttr arithmeticOf(tile::BodyOp body, unsigned modulusIndex) const {
    return body.walksLimbs() ? common.lookup(body) : arithmetics[modulusIndex];
  }
  modarith::ArithmeticAttr arithmeticOfModulus(unsigned modulusIndex) const {
    return arithmetics[modulusIndex];
  }

  /// The arithmetic in which mixes scale their sources.
  modarith::ArithmeticAttr forSources() const;
  /// That of a correction whose modulus and sources have at most this many bits.
  modarith::ArithmeticAttr forCorrections(unsigned bits) const;

  /// The narrowest integers that any variant of the body can combine.
  unsigned maxCombineBits(tile::BodyOp body) const { return combineBits.lookup(body); }
  uint64_t minModulus(modarith::ArithmeticAttr arithmetic) const {
    return minModuli.lookup(arithmetic);
  }

  /// Lazy views get the same number if one can read what the other wrote, in any instance.
  int64_t channelOf(mlir::Value viewArgument) const {
    return channels.getLeaderValue(firstChannels.lookup(viewArgument));
  }

private:
  void chooseCommon(tile::BodyOp body, llvm::ArrayRef<unsigned> usedModuli);

  bool hasIfma;
  tile::BasisAttr basis;
  llvm::SmallVector<modarith::ArithmeticAttr> arithmetics;
  llvm::DenseMap<mlir::StringAttr, tile::BodyOp> bodies;
  llvm::DenseMap<tile::BodyOp, modarith::ArithmeticAttr> common;
  llvm::DenseMap<tile::BodyOp, unsigned> combineBits;
  llvm::DenseMap<modarith::ArithmeticAttr, uint64_t> minModuli;
  llvm::DenseMap<mlir::Value, int64_t> firstChannels;
  llvm::EquivalenceClasses<int64_t> channels;
};

} // namespace ringsmith

#endif
