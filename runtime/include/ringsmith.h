// The Ringsmith runtime: opens a compiled bundle and runs it on a GPU or the CPU.
//
//   bundle     the checked bytes of a .rsk file. Opening one needs no device and runs no code.
//   module     a bundle's code and tables, loaded on a device. Immutable: threads may share it.
//   execution  a workspace and a launch plan for a module. One thread uses it at a time.
//   queue      a stream of requests, spread over modules. One thread uses it at a time.
//
// Each object must outlive those made from it. Every destroy function accepts NULL.
#ifndef RINGSMITH_H
#define RINGSMITH_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// The library exports what this header declares, and nothing else.
#pragma GCC visibility push(default)

typedef enum rs_status {
  RS_OK = 0,
  RS_INVALID_ARGUMENT = 1,
  RS_INVALID_BUNDLE = 2, // damaged, or of a later format
  RS_UNAVAILABLE = 3,    // no driver or no device
  RS_INCOMPATIBLE = 4,   // compiled for another chip, or for a later driver
  RS_OUT_OF_MEMORY = 5,
  RS_IO_ERROR = 6,
  RS_DEVICE_ERROR = 7,
  RS_KERNEL_FAULT = 8, // found by the emulator or by a checked kernel
  RS_INVALID_FILE = 9, // a file of SEAL, OpenFHE or Lattigo that cannot be read
} rs_status;

// Describes the calling thread's latest failure. Valid until its next call of this library.
const char *rs_error_message(void);

typedef struct rs_bundle rs_bundle;
typedef struct rs_module rs_module;
typedef struct rs_execution rs_execution;
typedef struct rs_queue rs_queue;

// A dense row-major array. Of residues, the last two axes are the limb and the coefficient. Of
// integers, the last axis is the 64-bit words of one, from the lowest up.
typedef struct rs_operand {
  size_t word_bytes; // 4 or 8
  size_t bytes;
  size_t rank;
  const uint64_t *shape;
  const uint64_t *moduli;  // one for each limb; NULL for integers
  size_t bits;             // of an integer; 0 for residues
  int is_signed;           // integers are in two's complement over all their words
  const uint64_t *largest; // the words of the largest integer, or NULL if the bits are the limit
} rs_operand;

rs_status rs_bundle_open_file(const char *path, rs_bundle **out_bundle);
// Copies the bytes.
rs_status rs_bundle_open_memory(const void *data, size_t size, rs_bundle **out_bundle);
void rs_bundle_destroy(rs_bundle *bundle);

// A JSON object: what was compiled, for which target, into which kernels.
const char *rs_bundle_description(const rs_bundle *bundle);
size_t rs_bundle_input_count(const rs_bundle *bundle);
size_t rs_bundle_output_count(const rs_bundle *bundle);
// Operands are numbered inputs first, then outputs. Returns NULL beyond the last.
const rs_operand *rs_bundle_operand(const rs_bundle *bundle, size_t index);
size_t rs_bundle_workspace_bytes(const rs_bundle *bundle);
// The launches of one call. Those that fill the tables are not counted.
size_t rs_bundle_launch_count(const rs_bundle *bundle);

// The next two functions, and loading a module on a GPU, start the NVIDIA driver. A process that is
// forked after that cannot use a GPU, and gets RS_UNAVAILABLE.

// Gives the compute capability of a GPU, 90 for sm_90, or RS_UNAVAILABLE.
rs_status rs_gpu_architecture(int device, int *out_architecture);

typedef struct rs_gpu_info {
  size_t size; // the caller sets this to the size of the structure
  char name[256];
  int architecture; // 90 for sm_90
  int multiprocessors;
  int shared_bytes;     // the most that a block can ask for
  int f32_to_f64_ratio; // of throughput: 2 on an H100, 64 on an RTX 4090
} rs_gpu_info;

// Describes a GPU without making a context on it, or gives RS_UNAVAILABLE.
rs_status rs_gpu_describe(int device, rs_gpu_info *out_info);

// In all kinds of options, zero means the default. Set `size` to the size of the structure.
typedef struct rs_module_options {
  size_t size;
  int device;    // the GPU's ordinal
  void *context; // a CUcontext; the default is the device's primary context
  // Without a cubin that the GPU runs, the driver compiles the bundle's PTX, and that machine code
  // has not been checked for constant time. If this is not 0, that gives RS_INCOMPATIBLE instead.
  int requires_cubin;
  // Called during rs_module_create if the bundle has a cubin, but the PTX had to be used. The
  // default prints the message on standard error.
  void (*warn)(const char *message);
} rs_module_options;

// Loads the code and fills the tables. `options` may be NULL.
rs_status rs_module_create(const rs_bundle *bundle, const rs_module_options *options,
                           rs_module **out_module);
void rs_module_destroy(rs_module *module);

// Memory where the module runs: on the GPU, or on the host for the CPU and the emulator. The copies
// return when they are complete; they do not wait for launches.
rs_status rs_module_allocate(const rs_module *module, size_t bytes, void **out_memory);
void rs_module_free(const rs_module *module, void *memory);
rs_status rs_module_upload(const rs_module *module, void *memory, const void *host, size_t bytes);
rs_status rs_module_download(const rs_module *module, void *host, const void *memory, size_t bytes);
// Host memory that every GPU reaches directly. For the CPU and the emulator it is ordinary memory.
rs_status rs_module_allocate_pinned(const rs_module *module, size_t bytes, void **out_memory);
void rs_module_free_pinned(const rs_module *module, void *memory);

// How launches reach a GPU.
typedef enum rs_replay {
  RS_REPLAY_AUTO = 0, // as suits the number and the sizes of the kernels
  RS_REPLAY_GRAPH = 1,
  RS_REPLAY_DIRECT = 2,
} rs_replay;

typedef struct rs_execution_options {
  size_t size;
  void *stream;    // a CUstream; the default is a stream of the execution's own
  void *workspace; // rs_bundle_workspace_bytes of the module's memory, aligned to 16 bytes
  int threads;     // for the CPU; the default is 1
  rs_replay replay;
} rs_execution_options;

// `options` may be NULL.
rs_status rs_execution_create(const rs_module *module, const rs_execution_options *options,
                              rs_execution **out_execution);
void rs_execution_destroy(rs_execution *execution);

// Starts one call on operands in the module's memory, aligned to 16 bytes. It allocates nothing
// and, on a GPU, does not wait. Input residues must be reduced; that is not checked. An output that
// overlaps another operand is refused. If the stream is being captured, the call joins that graph,
// which the execution and the operands must then outlive.
rs_status rs_execution_launch(rs_execution *execution, void *const *operands, size_t count);
// Waits for the calls started so far.
rs_status rs_execution_wait(rs_execution *execution);

// Makes one whole call on host arrays: checks that the inputs are reduced, copies them in,
// launches, waits and copies the outputs back. The outputs are untouched if it fails.
rs_status rs_execution_run(rs_execution *execution, void *const *operands, size_t count);

// Launches `calls` times back to back and gives the mean time of a call, by events on a GPU.
rs_status rs_execution_time(rs_execution *execution, void *const *operands, size_t count,
                            size_t calls, double *out_microseconds);
// Makes `calls` calls and gives the mean time of each launch, in the plan's order. `launch_count`
// must be rs_bundle_launch_count. Each launch finds the caches as the one before left them, but
// none overlaps another, so on a GPU the times add up to more than a call takes.
rs_status rs_execution_time_launches(rs_execution *execution, void *const *operands, size_t count,
                                     size_t calls, double *out_microseconds, size_t launch_count);

typedef struct rs_queue_options {
  size_t size;
  int streams; // requests in flight on each GPU, up to 64; the default is 4
  int threads; // that copy a request and, on the CPU, compute it; the default is 1
  // Host arrays for the bundle's last inputs, such as keys. Each module gets a copy, once.
  const void *const *shared;
  size_t shared_count;
  // If not 0, the caller leaves a request's inputs alone until it is collected. For a GPU they are
  // then checked and copied in the background, pinned ones are not copied on the host, and an
  // unreduced residue fails the request when it is collected.
  int borrows_inputs;
} rs_queue_options;

// The modules are of one bundle, and take the requests in turn. All the queue's memory is allocated
// here. `options` may be NULL.
rs_status rs_queue_create(const rs_module *const *modules, size_t module_count,
                          const rs_queue_options *options, rs_queue **out_queue);
// Ends the requests that were not collected, whose outputs are then undefined.
void rs_queue_destroy(rs_queue *queue);
// How many requests may be waiting to be collected.
size_t rs_queue_capacity(const rs_queue *queue);
// Starts a request on host arrays: the inputs that are not shared, then the outputs. The inputs
// have been checked and copied when it returns, unless they are borrowed. The outputs are the
// queue's until the request is collected; pinned ones save a copy. After a failure the queue is as
// it was.
rs_status rs_queue_submit(rs_queue *queue, void *const *operands, size_t count);
// Waits until the oldest request's outputs are complete, and removes it even if it failed.
rs_status rs_queue_collect(rs_queue *queue);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
