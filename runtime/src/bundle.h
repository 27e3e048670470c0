// The constant-time checker includes the bundle's records by this path.
#include "../core/bundle.h"
