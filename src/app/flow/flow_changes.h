/* The options that change a flow before it is predicted. */
#pragma once

#include "app/options.h"
#include "model/flow_graph.h"

/* Applies --data-scale, --records, --rate, --parallelism, --speedup, --movable and --machines. */
bool flow_apply_options(Arena *arena, Flow *flow, const FlowGraph *graph, const Options *options,
                        Error *error);
/* --machines alone. */
bool flow_set_machines(Arena *arena, Flow *flow, const Options *options, Error *error);
/* --max, for a search that adds copies. A bare number replaces `for_all`, which holds for operators
 * that have no bound of their own. */
bool flow_apply_bounds(Arena *arena, const Flow *flow, const NamedNumbers *max, uint32_t *for_all,
                       Error *error);
