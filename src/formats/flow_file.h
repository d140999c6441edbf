#pragma once

#include "model/flow.h"

/* A flow file that stands inside another file. NULL on failure, with "name:line:column: cause". */
Flow *flow_file_parse(Arena *arena, const char *name, Slice text, Error *error);
/* A file with only the `machines` of a flow file. */
bool machines_file_read(Arena *arena, const char *location, FlowMachines *machines, Error *error);
