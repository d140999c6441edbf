#include "read/format.h"

const Format flow_format = {.name = "flow"};
