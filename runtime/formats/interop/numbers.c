#include "numbers.h"

static uint64_t multiply(uint64_t a, uint64_t b, uint64_t q) {
  return (uint64_t)((rs_wide)a * b % q);
}

static uint64_t power(uint64_t base, uint64_t exponent, uint64_t q) {
  uint64_t result = 1;
  for (; exponent; exponent >>= 1, base = multiply(base, base, q))
    if (exponent & 1)
      result = multiply(result, base, q);
  return result;
}

static bool passes_miller_rabin(uint64_t q, uint64_t base) {
  const int twos = __builtin_ctzll(q - 1);
  uint64_t x = power(base, (q - 1) >> twos, q);
  if (x == 1)
    return true;
  for (int i = 0; i < twos; ++i, x = multiply(x, x, q))
    if (x == q - 1)
      return true;
  return false;
}

bool rs_is_prime(uint64_t q) {
  // No composite below 2^64 passes for all of these.
  static const uint64_t bases[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37};
  if (q < 2)
    return false;
  for (size_t i = 0; i < sizeof bases / sizeof *bases; ++i)
    if (q % bases[i] == 0 || !passes_miller_rabin(q, bases[i]))
      return q == bases[i];
  return true;
}

static uint64_t common_divisor(uint64_t a, uint64_t b) {
  while (b) {
    const uint64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

// A prime factor of m > 1, by Pollard's rho. That needs a cycle, which a tiny m may not have.
static uint64_t prime_factor(uint64_t m) {
  enum { TRIED_IN_TURN = 1024 };
  for (uint64_t p = 2; p < TRIED_IN_TURN; ++p)
    if (m % p == 0)
      return p;
  for (uint64_t c = 1; !rs_is_prime(m); ++c) {
    uint64_t slow = 2, fast = 2, divisor = 1;
    while (divisor == 1) {
      slow = (multiply(slow, slow, m) + c) % m;
      fast = (multiply(fast, fast, m) + c) % m;
      fast = (multiply(fast, fast, m) + c) % m;
      divisor = common_divisor(slow > fast ? slow - fast : fast - slow, m);
    }
    m = divisor;
  }
  return m;
}

uint64_t rs_root_of_generator(uint64_t q, size_t n) {
  uint64_t factors[64];
  size_t count = 0;
  for (uint64_t rest = q - 1; rest > 1; ++count) {
    factors[count] = prime_factor(rest);
    while (rest % factors[count] == 0)
      rest /= factors[count];
  }
  for (uint64_t g = 3;; ++g) {
    size_t passed = 0;
    while (passed < count && power(g, (q - 1) / factors[passed], q) != 1)
      ++passed;
    if (passed == count)
      return power(g, (q - 1) / (2 * n), q);
  }
}

struct rs_root rs_least_root(uint64_t q, size_t n) {
  uint64_t root = rs_root_of_generator(q, n);
  const uint64_t square = multiply(root, root, q);
  struct rs_root least = {root, 1};
  for (uint64_t exponent = 3; exponent < 2 * n; exponent += 2) {
    root = multiply(root, square, q);
    if (root < least.value)
      least = (struct rs_root){root, exponent};
  }
  return least;
}
