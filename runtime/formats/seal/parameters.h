#ifndef RINGSMITH_SEAL_PARAMETERS_H
#define RINGSMITH_SEAL_PARAMETERS_H

#include "record.h"

// Checks a caller's parameters against SEAL's limits, which bound every size that follows from
// them.
rs_status rs_parameters_check(const rs_seal_parameters *parameters);
// Also requires the special prime to be known.
rs_status rs_parameters_check_whole(const rs_seal_parameters *parameters);

#endif
