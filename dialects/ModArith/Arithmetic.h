// What each way of doing modular arithmetic needs and gives. This is the one statement of every
// precondition and bound: the verifier, the placing of corrections and the cost model all ask here.
#ifndef RINGSMITH_DIALECTS_MODARITH_ARITHMETIC_H
#define RINGSMITH_DIALECTS_MODARITH_ARITHMETIC_H

#include <cstdint>
#include <optional>
#include <string_view>

namespace ringsmith::modarith {

/// A multiple of the modulus q. An unsigned word of bound B lies in [0, Bq), and a floating-point
/// word is an integer in [-Bq, Bq]. Bounds are multiples of 1/256, so sums of them are exact.
using Bound = double;

/// A bound, or nothing if the operation could overflow.
using MaybeBound = std::optional<Bound>;

Bound roundUp(double bound);

/// How a double-width product comes back to one word.
enum class Reduction : uint8_t {
  Shoup,      // by a constant only, with its precomputed quotient
  Shoup3,     // the same, estimating the quotient from three of its four half-word products
  Split,      // by a constant only, in halves, for a modulus just below a power of two
  Montgomery, // divides by 2^W as well
  Barrett,
  BarrettDQ,  // Dhem and Quisquater's longer reciprocal
  Barrett1,   // one correction for moduli of up to W - 2 bits
  Barrett128, // a two-word reciprocal, for any product and any modulus, even ones too
  Goldilocks, // modulo 2^W - 2^(W/2) + 1, where words are always fully reduced
  Fma,        // floating point, where a fused multiply-add recovers the product's low part
};

std::string_view nameOf(Reduction reduction);
std::optional<Reduction> reductionNamed(std::string_view name);

/// For a modulus of m bits, these forms of Barrett's reduction estimate z/q as
///
///     floor(floor(z / 2^(m - kept)) mu / 2^(extra + kept + m)),  mu = floor(2^(2m + extra) / q).
struct BarrettForm {
  unsigned kept;
  unsigned extra;
};
std::optional<BarrettForm> barrettFormOf(Reduction reduction);

/// One step that brings a bound down.
struct Correction {
  /// Subtract this multiple of q if possible. Zero means a fold: subtract an estimate of x/q.
  unsigned multiple;
  Bound result;
};

/// The word that AVX-512 IFMA multiplies. It lies in the low bits of 64.
constexpr unsigned kIfmaWidth = 52;

/// The arithmetic of a class of moduli. Code is specialised on it, and reads q from a table.
struct Arithmetic {
  /// W: the bits of an unsigned word, or of a floating-point word's significand.
  unsigned width = 64;
  uint64_t maxModulus = 0;
  /// Whether isNearPowerOfTwo holds for every modulus, so that a shift estimates x/q.
  bool near = false;
  /// The reduction of products by twiddles and other constants.
  Reduction constants = Reduction::Shoup;
  /// The reduction of sums of products of variables.
  Reduction products = Reduction::Montgomery;
  /// For split constants: at least gapOf each modulus.
  Bound gap = 0;

  bool operator==(const Arithmetic &) const = default;

  bool isFloat() const { return products == Reduction::Fma; }
  bool isGoldilocks() const { return products == Reduction::Goldilocks; }
  bool hasQuotients() const {
    return constants == Reduction::Shoup || constants == Reduction::Shoup3;
  }
  bool isSplit() const { return constants == Reduction::Split; }
  /// The words that stand for one constant.
  unsigned constantWords() const { return hasQuotients() || isSplit() ? 2 : 1; }
  /// Whether a kernel can make constants of words cheaply.
  bool canEncode() const { return isFloat() || constantWords() == 2; }
  /// The size of a word in memory.
  unsigned wordBytes() const { return width > 32 ? 8 : 4; }
  std::string_view wordName() const;

  /// The widest modulus on which `reduction` can make progress in this word.
  unsigned maxModulusBits(Reduction reduction) const;
  /// Whether both reductions suit the word and can hold the moduli.
  bool isValid() const;
  bool holds(uint64_t q) const;
  /// A fold estimates x/q from this many leading bits of q.
  unsigned foldBits() const { return width / 4; }
  bool isNearPowerOfTwo(uint64_t q) const;
  /// For q = 2^m - d, about d 2^(W/2) / q. It is infinite if split constants cannot serve q.
  Bound gapOf(uint64_t q) const;

  /// The largest bound that a word can hold.
  Bound limit() const;
  /// Whether a word is as good as the residue in [0, q).
  bool isExportable(Bound x) const { return isFloat() ? x < 1 : x <= 1; }

  MaybeBound add(Bound x, Bound y) const;
  /// Unsigned words compute x + ceil(y) q - y.
  MaybeBound subtract(Bound x, Bound y) const;
  MaybeBound negate(Bound x) const;
  MaybeBound multiplyByConstant(Bound x) const;

  /// A sum of products that adds up to less than `z` q^2, by `reduction`. Montgomery's leaves the
  /// result divided by 2^W.
  MaybeBound reduce(Reduction reduction, double z) const;
  /// The same by the reduction of products. Unless `divided`, the result is exact.
  MaybeBound dot(double z, unsigned terms, bool divided) const;
  /// The high word of a two-word sum, after a product below `z` q^2 has been added.
  MaybeBound accumulate(Bound high, double z) const;
  /// Montgomery's reduction of that sum.
  MaybeBound finishAccumulation(Bound high) const;

  /// The widest plain integer that `combine` takes.
  unsigned maxCombineBits() const;
  /// The reduction of `combine`.
  Reduction combiner() const;
  /// A sum of products of constants and integers below 2^bits.
  MaybeBound combine(unsigned terms, unsigned bits) const;
  /// The end of such a sum that was added up elsewhere, and is below 2^bits q.
  MaybeBound reduceSum(unsigned bits) const;
  /// Whether that end is Montgomery's reduction by only 2^(W/2).
  bool reducesByHalf(unsigned bits) const {
    return combiner() == Reduction::Montgomery && bits < width / 2;
  }

  MaybeBound correct(Bound x, unsigned multiple) const;
  /// The cheapest step down from `x`, or nothing if the word is fully reduced. A subtraction halves
  /// the bound, and a fold costs about as much as `foldPrice` of those.
  std::optional<Correction> nextCorrection(Bound x, int foldPrice = 2) const;

private:
  double headroom() const;
  MaybeBound fit(double bound) const;
};

} // namespace ringsmith::modarith

#endif
