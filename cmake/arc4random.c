// LLVM's and libstdc++'s archives call arc4random, which glibc has had only since 2.36. With this
// one in its place, the tools also run on Ubuntu 22.04 and RHEL 9.
#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>

__attribute__((visibility("hidden"))) uint32_t arc4random(void) {
  uint32_t word = 0;
  if (getentropy(&word, sizeof word) != 0)
    abort();
  return word;
}
