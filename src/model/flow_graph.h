/* A flow's edges and waits by operator, and an order in which each operator follows its inputs. */
#pragma once

#include "model/flow.h"

/* Group g is ids[starts[g]] up to ids[starts[g + 1]]. */
typedef struct {
    uint32_t *starts, *ids;
} FlowGroups;

typedef struct {
    FlowGroups inputs, outputs; /* edges */
    FlowGroups waiters;         /* waits, by the operator that is waited for */
    uint32_t *order;
    uint32_t *unmet;   /* above 0 for an operator that is on a cycle, or behind one */
    uint32_t on_cycle; /* after a failure: an operator on the cycle, or NO_ID */
} FlowGraph;

typedef enum {
    ORDER_BY_DEPTH,
    ORDER_AS_LISTED /* as far as the edges allow */
} FlowOrdering;

/* Returns how many of the `count` operators it could order. It may exhaust the arena. */
size_t flow_graph_sort(Arena *arena, size_t count, FlowEdges edges, FlowOrders waits,
                       FlowOrdering ordering, FlowGraph *graph);

/* By depth. Fails on a cycle, which the message spells out; the caller adds the place. */
bool flow_graph_build(Arena *arena, const Flow *flow, FlowGraph *graph, Error *error);

/* NO_ID if there are several. */
uint32_t flow_only_source(const Flow *flow, const FlowGraph *graph);

/* The one edge into the operator that is not read first; NO_ID if there are none or several. */
uint32_t flow_only_main_input(const Flow *flow, const FlowGraph *graph, uint32_t op);

static inline uint32_t flow_group_size(FlowGroups groups, uint32_t group) {
    return groups.starts[group + 1] - groups.starts[group];
}

static inline uint32_t flow_group_item(FlowGroups groups, uint32_t group, uint32_t index) {
    return groups.ids[groups.starts[group] + index];
}

static inline bool flow_is_source(const FlowGraph *graph, uint32_t op) {
    return flow_group_size(graph->inputs, op) == 0;
}
