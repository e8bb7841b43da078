#define TRACEPOINT_CREATE_PROBES
#define TRACEPOINT_DEFINE
#include "legacy.h"
