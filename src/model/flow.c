#include "model/flow.h"

#include "base/limits.h"

#include <math.h>

FlowOperator *flow_add_operator(Arena *arena, Flow *flow, Slice name, Error *error) {
    if (flow->operators.count >= LIMIT_OPERATORS) {
        error_set(error, "more operators than the limit of %d", LIMIT_OPERATORS);
        return NULL;
    }
    FlowOperator added = {.name = arena_copy(arena, name),
                          .cost_s = NAN,
                          .selectivity = NAN,
                          .records = NAN,
                          .rate_per_s = NAN};
    if (arena->exhausted || !ARRAY_PUSH(arena, flow->operators, added)) {
        error_no_memory(error);
        return NULL;
    }
    return &ARRAY_LAST(flow->operators);
}

bool flow_add_edge(Arena *arena, Flow *flow, uint32_t from, uint32_t to, Error *error) {
    return ARRAY_PUSH(arena, flow->edges, (FlowEdge){.from = from, .to = to}) ||
           error_no_memory(error);
}
