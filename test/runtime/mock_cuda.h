// What the parts of the stand-in for libcuda.so.1 share.
#ifndef RINGSMITH_TEST_MOCK_CUDA_H
#define RINGSMITH_TEST_MOCK_CUDA_H

#include <cuda.h>

#include <stdbool.h>
#include <stdint.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define NEED_CONTEXT()                                                                             \
  if (mock_context_depth == 0)                                                                     \
  return CUDA_ERROR_INVALID_CONTEXT

// Keeps other threads out of the streams, the memory and the log until the block is left.
#define LOCK() __attribute__((cleanup(mock_unlock), unused)) const int locked = mock_lock()
int mock_lock(void);
void mock_unlock(const int *locked);

extern _Thread_local int mock_context_depth;
enum { MOCK_MOST_DEVICES = 4 };
extern unsigned mock_milliseconds_run; // a kernel takes one more than its second word

__attribute__((format(printf, 1, 2))) CUresult mock_note(const char *format, ...);
// Makes a zeroed object, which counts as live until it is destroyed.
CUresult mock_make(void *out_handle, size_t bytes);
CUresult mock_destroy(void *object);

// Returns from a call that would break the capture of a graph, and breaks it.
#define REFUSE_IN_CAPTURE(condition)                                                               \
  if (condition)                                                                                   \
  return mock_break_capture()
CUresult mock_break_capture(void);
bool mock_is_captured(CUstream stream);

// The one kernel that does something: to[i] = from[i] + 1.
void mock_start_increment(CUstream stream, uint64_t *to, const uint64_t *from, size_t count);

#endif
