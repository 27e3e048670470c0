// The two functions that concern no kind of object.
#include "ringsmith_seal.h"

#include <stdlib.h>

const char *rs_seal_error_message(void) { return rs_error_message(); }

void rs_seal_free(void *memory) { free(memory); }
