#include "model/flow.h"

#include "base/limits.h"

enum {
    MAX_EDGES = 10 * LIMIT_OPERATORS
};

const char *const flow_sending_names[3] = {"inline", "per-sender", "per-edge"};
const char *const state_backend_names[2] = {"heap", "rocksdb"};
const char *const operator_kind_names[KIND_COUNT] = {NULL,        "source", "filter", "map",
                                                     "aggregate", "join",   "sink"};
const char *const partitioning_names[PARTITIONING_CUSTOM] = {NULL, "forward", "rebalance", "hash",
                                                             "broadcast"};

FlowOperator *flow_add_operator(Arena *arena, Flow *flow, Slice name, Error *error) {
    if (flow->operators.count >= LIMIT_OPERATORS) {
        error_set(error, "more operators than the limit of %d", LIMIT_OPERATORS);
        return NULL;
    }
    FlowOperator added = {.name = arena_copy(arena, name),
                          .machine = NO_ID,
                          .cost_s = NAN,
                          .wait_s = NAN,
                          .selectivity = NAN,
                          .records = NAN,
                          .rate_per_s = NAN,
                          .record_bytes = NAN,
                          .rows = {NAN, NAN, NAN, NAN}};
    if (arena->exhausted || !ARRAY_PUSH(arena, flow->operators, added)) {
        error_no_memory(error);
        return NULL;
    }
    return &ARRAY_LAST(flow->operators);
}

bool flow_add_edge(Arena *arena, Flow *flow, uint32_t from, uint32_t to, Error *error) {
    if (flow->edges.count >= MAX_EDGES)
        return error_set(error, "more edges than the limit of %d", MAX_EDGES);
    FlowEdge added = flow_edge(from, to, PARTITIONING_UNSTATED);
    return ARRAY_PUSH(arena, flow->edges, added) || error_no_memory(error);
}

bool flow_copy(Arena *arena, const Flow *flow, Flow *copy) {
    *copy = *flow;
    ARRAY_UNSHARE(arena, copy->operators);
    ARRAY_UNSHARE(arena, copy->edges);
    ARRAY_UNSHARE(arena, copy->waits);
    ARRAY_UNSHARE(arena, copy->precedences);
    ARRAY_UNSHARE(arena, copy->machines);
    ARRAY_UNSHARE(arena, copy->runs);
    return !arena->exhausted;
}

uint32_t flow_find(const Flow *flow, const char *name) {
    for (uint32_t i = 0; i < flow->operators.count; i++)
        if (strcmp(flow->operators.items[i].name, name) == 0)
            return i;
    return NO_ID;
}

void flow_speed_up(FlowOperator *op, double factor) {
    op->cost_s /= factor;
    op->wait_s /= factor;
    op->profile.warm_up_cpu_s /= factor;
    op->profile.warm_up_wait_s /= factor;
}

bool flow_is_placed(const Flow *flow) {
    for (size_t i = 0; i < flow->operators.count; i++)
        if (flow->operators.items[i].machine != NO_ID)
            return true;
    return false;
}

bool flow_is_query(const Flow *flow) {
    for (size_t i = 0; i < flow->operators.count; i++)
        if (flow->operators.items[i].logic.kind != KIND_UNSTATED)
            return true;
    return false;
}

bool flow_is_sql(const Flow *flow) {
    for (size_t i = 0; i < flow->operators.count; i++) {
        const char *tie = flow->operators.items[i].logic.scales_with;
        if (tie && strcmp(tie, SCALES_WITH_ALL) == 0)
            return true;
    }
    return false;
}
