// Spreads the blocks of a launch that starts early evenly over the multiprocessors.
//
// Such blocks go wherever the launch before them has made room, so the multiprocessors that finish
// first take all that they can hold, and the others get few. A launch that does not fill the GPU
// then lasts as long as one that does. So its blocks ask for more shared memory than they use: just
// enough that no multiprocessor can hold more than its share of them.
#include "array.h"
#include "cuda_backend.h"
#include "plan.h"

// GPUs allot a block's shared memory in units of 128 or 256 bytes. This is a multiple of both.
enum { SHARED_GRANULE_BYTES = 256 };

struct multiprocessors {
  int count;
  int shared_bytes;   // of each
  int reserved_bytes; // which the driver adds to every block's
};

static rs_status query_multiprocessors(int device, struct multiprocessors *out) {
  RS_TRY(rs_cuda_query(device, RS_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &out->count));
  RS_TRY(rs_cuda_query(device, RS_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
                       &out->shared_bytes));
  return rs_cuda_query(device, RS_CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK,
                       &out->reserved_bytes);
}

// The most blocks that a multiprocessor gets if all get nearly as many.
static uint64_t share_of(const struct rs_format_launch *launch, const struct multiprocessors *gpu) {
  return (rs_plan_block_count(launch) + (uint64_t)gpu->count - 1) / (uint64_t)gpu->count;
}

// The blocks that a multiprocessor can hold at once. Gives 0 for a launch that is not to be spread:
// one that never starts early, or whose clusters need several multiprocessors each.
static rs_status find_capacity(const struct rs_cuda_module *module,
                               const struct rs_format_launch *launch, uint64_t *out_blocks) {
  const struct rs_format_kernel *kernel = &module->base.bundle->kernels[launch->kernel];
  int blocks = 0;
  if ((kernel->flags & RS_KERNEL_WAITS) && rs_plan_cluster_blocks(kernel) == 1)
    RS_CUDA_TRY(rs_cuda.function_occupancy(&blocks, module->functions[launch->kernel],
                                           (int)kernel->threads, kernel->shared_bytes),
                "find a kernel's occupancy");
  *out_blocks = (uint64_t)blocks;
  return RS_OK;
}

// The least shared memory for a block, such that a multiprocessor holds no more than `share`.
static int bytes_that_limit(int share, const struct multiprocessors *gpu) {
  const int granules = gpu->shared_bytes / (share + 1) / SHARED_GRANULE_BYTES + 1;
  return granules * SHARED_GRANULE_BYTES - gpu->reserved_bytes;
}

// A multiprocessor must be idle to divide its memory anew between shared memory and the L1 cache,
// so launches overlap best if all divide it alike. Long launches gain more from their cache.
static rs_status give_up_cache(const struct rs_cuda_module *module) {
  for (size_t i = 0; i < module->base.bundle->kernel_count; ++i)
    RS_CUDA_TRY(
        rs_cuda.function_set_attribute(module->functions[i],
                                       RS_CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 100),
        "set a kernel's share of shared memory");
  return RS_OK;
}

rs_status rs_cuda_spread_blocks(struct rs_cuda_module *module, int device) {
  const rs_bundle *bundle = module->base.bundle;
  module->early_shared_bytes = rs_new_array(bundle->launch_count, sizeof(unsigned));
  if (!module->early_shared_bytes)
    return RS_FAIL_HOST_MEMORY();
  for (size_t i = 0; i < bundle->launch_count; ++i)
    module->early_shared_bytes[i] = bundle->kernels[bundle->launches[i].kernel].shared_bytes;
  if (!rs_plan_is_chain(bundle)) // launches on parallel branches need the room that is left
    return RS_OK;

  struct multiprocessors gpu;
  RS_TRY(query_multiprocessors(device, &gpu));
  bool are_single_waves = true;
  for (size_t i = bundle->target->setup_count; i < bundle->launch_count; ++i) {
    uint64_t capacity;
    RS_TRY(find_capacity(module, &bundle->launches[i], &capacity));
    const uint64_t share = share_of(&bundle->launches[i], &gpu);
    are_single_waves &= share <= capacity;
    const int bytes = share < capacity ? bytes_that_limit((int)share, &gpu) : 0;
    if (bytes > (int)module->early_shared_bytes[i])
      module->early_shared_bytes[i] = (unsigned)bytes;
  }
  return are_single_waves ? give_up_cache(module) : RS_OK;
}
