#include "read/format.h"

const Format trace_format = {.name = "trace"};
