// Opens a bundle, and follows every index in one that is accepted. None of its code runs.
#include "array.h"
#include "plan.h"
#include "residues.h"

#include <string.h>
#include <zlib.h>

enum { MOST_OPERAND_BYTES = 1 << 16 };

// So that a mutant gets past the size and the checksum, to the records.
static void mend_header(char *bytes, size_t size) {
  struct rs_format_header *header = (void *)bytes;
  const size_t summed = offsetof(struct rs_format_header, size);
  header->size = size;
  header->checksum = (uint32_t)crc32_z(0, (const Bytef *)bytes + summed, size - summed);
}

static uint64_t follow(const rs_bundle *bundle, uint64_t *words) {
  uint64_t sum = strlen(rs_bundle_description(bundle));
  for (size_t i = 0; i < bundle->operand_count; ++i) {
    const rs_operand *operand = rs_bundle_operand(bundle, i);
    void *zeros = operand->bytes <= MOST_OPERAND_BYTES ? rs_new_array(operand->bytes, 1) : NULL;
    if (zeros)
      sum += rs_residues_check(operand, i, zeros);
    free(zeros);
  }
  rs_plan_resolve(bundle, NULL, NULL, NULL, words);
  for (size_t i = 0; i < bundle->launch_count; ++i) {
    const struct rs_format_launch *launch = &bundle->launches[i];
    sum += strlen(rs_bundle_kernel_name(bundle, launch->kernel));
    sum += rs_plan_block(launch, rs_plan_block_count(launch) - 1).z;
    for (size_t j = 0; j < launch->argument_count; ++j)
      sum += words[launch->first_argument + j];
    for (size_t j = 0; j < launch->dependency_count; ++j)
      sum += bundle->launches[bundle->dependencies[launch->first_dependency + j]].kernel;
  }
  return sum;
}

// NOLINTNEXTLINE(readability-identifier-naming)
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *bytes = rs_new_array(size, 1);
  if (!bytes)
    return 0;
  memcpy(bytes, data, size);
  if (size >= sizeof(struct rs_format_header))
    mend_header(bytes, size);
  rs_bundle *bundle;
  if (rs_bundle_open_memory(bytes, size, &bundle) == RS_OK) {
    uint64_t *words = rs_new_array(bundle->argument_count, sizeof *words);
    const volatile uint64_t sum = words ? follow(bundle, words) : 0;
    (void)sum;
    free(words);
    rs_bundle_destroy(bundle);
  }
  free(bytes);
  return 0;
}
