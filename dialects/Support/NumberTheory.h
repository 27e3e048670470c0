// Modular arithmetic on 64-bit numbers, for constants that are worked out while compiling.
#ifndef RINGSMITH_DIALECTS_SUPPORT_NUMBERTHEORY_H
#define RINGSMITH_DIALECTS_SUPPORT_NUMBERTHEORY_H

#include <cstdint>

namespace ringsmith {

using UInt128 = unsigned __int128;

/// The widest ordinary modulus. Four times such a modulus fits a 64-bit word.
constexpr unsigned kMaxModulusBits = 62;

/// 2^64 - 2^32 + 1, the one wider modulus that has arithmetic of its own.
constexpr uint64_t kGoldilocks = 0xffff'ffff'0000'0001;

inline uint64_t addMod(uint64_t a, uint64_t b, uint64_t m) { return (UInt128(a) + b) % m; }
inline uint64_t negMod(uint64_t a, uint64_t m) { return (m - a % m) % m; }
inline uint64_t mulMod(uint64_t a, uint64_t b, uint64_t m) { return UInt128(a) * b % m; }
uint64_t powMod(uint64_t base, uint64_t exponent, uint64_t m);

/// The inverse of `a` modulo any `m` that is coprime to it.
uint64_t inverseMod(uint64_t a, uint64_t m);

/// The inverse of an odd number modulo 2^64.
uint64_t inverseModWord(uint64_t odd);

bool isPrime(uint64_t n);

/// Whether `root` has exactly this order, a power of two, modulo the prime `q`.
bool isPrimitiveRoot(uint64_t root, uint64_t order, uint64_t q);

/// The numerically smallest such root, which is the one that SEAL takes. `order` divides q - 1.
uint64_t smallestPrimitiveRoot(uint64_t order, uint64_t q);

} // namespace ringsmith

#endif
