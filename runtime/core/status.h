// Failures: a status for the program, and a message for its user.
#ifndef RINGSMITH_RUNTIME_STATUS_H
#define RINGSMITH_RUNTIME_STATUS_H

#include "ringsmith.h"

enum { RS_MESSAGE_BYTES = 2048 };

#define RS_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// Sets the thread's message. The arguments may include the message that it replaces.
RS_PRINTF(1) void rs_set_message(const char *format, ...);

// Sets the thread's message and evaluates to `status`.
#define RS_FAIL(status, ...) (rs_set_message(__VA_ARGS__), (status))

#define RS_FAIL_HOST_MEMORY() RS_FAIL(RS_OUT_OF_MEMORY, "out of host memory")

// Returns from the calling function if `call` fails.
#define RS_TRY(call)                                                                               \
  do {                                                                                             \
    const rs_status tried = (call);                                                                \
    if (tried != RS_OK)                                                                            \
      return tried;                                                                                \
  } while (0)

// Returns from the calling function if one of its arguments is NULL.
#define RS_REQUIRE(argument)                                                                       \
  do {                                                                                             \
    if (!(argument))                                                                               \
      return RS_FAIL(RS_INVALID_ARGUMENT, "%s: %s is NULL", __func__, #argument);                  \
  } while (0)

#endif
