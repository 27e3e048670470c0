#include "dialects/Support/NumberTheory.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace ringsmith {

uint64_t powMod(uint64_t base, uint64_t exponent, uint64_t m) {
  uint64_t result = 1 % m;
  for (; exponent != 0; exponent >>= 1, base = mulMod(base, base, m))
    if (exponent & 1)
      result = mulMod(result, base, m);
  return result;
}

uint64_t inverseMod(uint64_t a, uint64_t m) {
  // Extended Euclid. Each remainder is its cofactor times a, modulo m.
  uint64_t remainder = m;
  uint64_t nextRemainder = a % m;
  uint64_t cofactor = 0;
  uint64_t nextCofactor = 1;
  while (nextRemainder != 0) {
    uint64_t product = mulMod(remainder / nextRemainder, nextCofactor, m);
    remainder = std::exchange(nextRemainder, remainder % nextRemainder);
    cofactor = std::exchange(nextCofactor, addMod(cofactor, negMod(product, m), m));
  }
  return cofactor;
}

uint64_t inverseModWord(uint64_t odd) {
  // An odd number is its own inverse modulo 8, and a step of Newton's doubles the correct bits.
  uint64_t inverse = odd;
  for (unsigned correctBits = 3; correctBits < 64; correctBits *= 2)
    inverse *= 2 - odd * inverse;
  return inverse;
}

bool isPrime(uint64_t n) {
  // Miller-Rabin with the first twelve primes is exact below 2^64.
  constexpr std::array<uint64_t, 12> witnesses = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37};
  if (n < 2)
    return false;
  int twos = std::countr_zero(n - 1);
  return std::ranges::all_of(witnesses, [&](uint64_t witness) {
    if (witness == n)
      return true;
    uint64_t x = powMod(witness, (n - 1) >> twos, n);
    if (x == 1)
      return true;
    for (int i = 0; i < twos; ++i, x = mulMod(x, x, n))
      if (x == n - 1)
        return true;
    return false;
  });
}

bool isPrimitiveRoot(uint64_t root, uint64_t order, uint64_t q) {
  return root < q && powMod(root, order / 2, q) == q - 1;
}

uint64_t smallestPrimitiveRoot(uint64_t order, uint64_t q) {
  uint64_t root = 0;
  for (uint64_t base = 2; !isPrimitiveRoot(root, order, q); ++base)
    root = powMod(base, (q - 1) / order, q);

  // The primitive roots are the odd powers of any one, and the second half negates the first.
  uint64_t square = mulMod(root, root, q);
  uint64_t smallest = root;
  for (uint64_t i = 0; i < order / 4; ++i, root = mulMod(root, square, q))
    smallest = std::min({smallest, root, q - root});
  return smallest;
}

} // namespace ringsmith
