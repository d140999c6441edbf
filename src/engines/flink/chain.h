/* The operators of a chain, from a vertex's description in a plan of the REST API. */
#pragma once

#include "model/topology.h"

/* In the order of the description, each with all of its line as the detail, and no name. There is
 * at least one, unless memory runs out. */
Chain flink_chain_lines(Arena *arena, const char *description);

/* The same with short names, and details only where they add something. */
Chain flink_chain(Arena *arena, const char *vertex_name, const char *description);
