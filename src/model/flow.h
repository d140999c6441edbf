/* A dataflow's shape, and what is known of its costs. A quantity that is not known is NaN. */
#pragma once

#include "base/array.h"
#include "base/error.h"

typedef struct {
    const char *name;
    uint32_t parallelism; /* 0: not known */
    bool blocking;        /* emits nothing until its input has ended */
    double cost_s;        /* per input record */
    double selectivity;   /* records out per record in */
    double records;       /* what a batch source reads */
    double rate_per_s;    /* what a streaming source reads */
} FlowOperator;

typedef struct {
    uint32_t from, to;
} FlowEdge;

typedef struct Flow {
    ARRAY(FlowOperator) operators;
    ARRAY(FlowEdge) edges;
} Flow;

/* Adds an operator of which only the name is known. The pointer holds until the next one is added.
 * NULL at the limit or when memory runs out; the caller adds the place. */
FlowOperator *flow_add_operator(Arena *arena, Flow *flow, Slice name, Error *error);
bool flow_add_edge(Arena *arena, Flow *flow, uint32_t from, uint32_t to, Error *error);
