// An open bundle: typed views of the file's bytes. Every index and offset in them has been checked.
#ifndef RINGSMITH_RUNTIME_BUNDLE_H
#define RINGSMITH_RUNTIME_BUNDLE_H

#include "ringsmith_format.h"
#include "status.h"

#define RS_FAIL_MALFORMED(...) RS_FAIL(RS_INVALID_BUNDLE, "the bundle is malformed: " __VA_ARGS__)

struct rs_bundle {
  char *bytes;
  char *description;
  const struct rs_format_target *target;
  const char *strings;
  size_t string_bytes;
  const uint64_t *moduli;
  size_t modulus_count;
  const struct rs_format_operand *operand_records;
  rs_operand *operands;
  size_t operand_count;
  size_t input_count;
  const struct rs_format_kernel *kernels;
  size_t kernel_count;
  const struct rs_format_launch *launches;
  size_t launch_count;
  const struct rs_format_argument *arguments;
  size_t argument_count;
  const uint32_t *dependencies;
  size_t dependency_count;
  const char *code;
  size_t code_bytes;
  const char *cubin;
  size_t cubin_bytes; // 0 if there is none
  const char *constants;
  size_t constant_bytes; // at most the size of the tables
};

static inline const char *rs_bundle_kernel_name(const rs_bundle *bundle, size_t kernel) {
  return bundle->strings + bundle->kernels[kernel].name;
}

#endif
