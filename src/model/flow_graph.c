#include "model/flow_graph.h"

#include "base/heap.h"

enum {
    MAX_NAMES_IN_CYCLE = 8
};

/* Groups the items by the operator that each names at `offset`. */
static FlowGroups group(Arena *arena, size_t operators, const char *items, size_t count,
                        size_t size, size_t offset) {
    FlowGroups groups = {ARENA_NEW(arena, uint32_t, operators + 2),
                         ARENA_NEW(arena, uint32_t, count)};
    if (!groups.starts || !groups.ids)
        return groups;
    for (size_t i = 0; i < count; i++)
        groups.starts[*(const uint32_t *)(items + i * size + offset) + 2]++;
    for (size_t i = 2; i < operators + 2; i++)
        groups.starts[i] += groups.starts[i - 1];
    for (uint32_t i = 0; i < count; i++)
        groups.ids[groups.starts[*(const uint32_t *)(items + i * size + offset) + 1]++] = i;
    return groups;
}

#define GROUP(array, Type, member)                                                                 \
    group(arena, count, (const char *)(array).items, (array).count, sizeof(Type),                  \
          offsetof(Type, member))

/* Kahn's algorithm. */
size_t flow_graph_sort(Arena *arena, size_t count, FlowEdges edges, FlowOrders waits,
                       FlowOrdering ordering, FlowGraph *graph) {
    *graph = (FlowGraph){.inputs = GROUP(edges, FlowEdge, to),
                         .outputs = GROUP(edges, FlowEdge, from),
                         .waiters = GROUP(waits, FlowOrder, first),
                         .order = ARENA_NEW(arena, uint32_t, count),
                         .unmet = ARENA_NEW(arena, uint32_t, count),
                         .on_cycle = NO_ID};
    if (arena->exhausted)
        return 0;
    Heap ready = {0};
    uint32_t placed = 0, turn = 0;
    for (size_t i = 0; i < waits.count; i++)
        graph->unmet[waits.items[i].then]++;
    for (uint32_t op = 0; op < count; op++)
        if ((graph->unmet[op] += flow_group_size(graph->inputs, op)) == 0)
            heap_push(arena, &ready, ordering == ORDER_AS_LISTED ? op : turn++, op);
    while (ready.count) {
        uint32_t op = graph->order[placed++] = heap_pop(&ready).id;
        uint32_t outputs = flow_group_size(graph->outputs, op);
        for (uint32_t i = 0; i < outputs + flow_group_size(graph->waiters, op); i++) {
            uint32_t next =
                i < outputs ? edges.items[flow_group_item(graph->outputs, op, i)].to
                            : waits.items[flow_group_item(graph->waiters, op, i - outputs)].then;
            if (--graph->unmet[next] == 0)
                heap_push(arena, &ready, ordering == ORDER_AS_LISTED ? next : turn++, next);
        }
    }
    return placed;
}

/* Every operator that is left over follows another such, so walking backwards ends in a cycle. */
static bool refuse_cycle(Arena *arena, const Flow *flow, FlowGraph *graph, Error *error) {
    const uint32_t *unmet = graph->unmet;
    uint32_t *before = graph->order, op = 0;
    for (size_t i = 0; i < flow->waits.count; i++)
        if (unmet[flow->waits.items[i].first])
            before[flow->waits.items[i].then] = flow->waits.items[i].first;
    for (size_t i = 0; i < flow->edges.count; i++)
        if (unmet[flow->edges.items[i].from])
            before[flow->edges.items[i].to] = flow->edges.items[i].from;
    while (!unmet[op])
        op++;
    for (size_t i = 0; i < flow->operators.count; i++)
        op = before[op];
    graph->on_cycle = op;
    for (uint32_t at = before[op]; at != op; at = before[at])
        graph->on_cycle = MIN(graph->on_cycle, at);

    const char *first = flow->operators.items[graph->on_cycle].name, *path = first;
    op = before[graph->on_cycle];
    for (int named = 1; op != graph->on_cycle && named < MAX_NAMES_IN_CYCLE; named++) {
        path = arena_printf(arena, "%s -> %s", flow->operators.items[op].name, path);
        op = before[op];
    }
    return error_set(error, "the operators form a cycle: %s -> %s%s", first,
                     op == graph->on_cycle ? "" : "... -> ", path);
}

bool flow_graph_build(Arena *arena, const Flow *flow, FlowGraph *graph, Error *error) {
    size_t count = flow->operators.count;
    size_t placed = flow_graph_sort(arena, count, flow->edges, flow->waits, ORDER_BY_DEPTH, graph);
    if (arena->exhausted)
        return error_no_memory(error);
    return placed == count || refuse_cycle(arena, flow, graph, error);
}

uint32_t flow_only_source(const Flow *flow, const FlowGraph *graph) {
    uint32_t source = NO_ID;
    for (uint32_t op = 0; op < flow->operators.count; op++) {
        if (!flow_is_source(graph, op))
            continue;
        if (source != NO_ID)
            return NO_ID;
        source = op;
    }
    return source;
}

uint32_t flow_only_main_input(const Flow *flow, const FlowGraph *graph, uint32_t op) {
    uint32_t only = NO_ID;
    for (uint32_t i = 0; i < flow_group_size(graph->inputs, op); i++) {
        uint32_t edge = flow_group_item(graph->inputs, op, i);
        if (flow->edges.items[edge].read_first)
            continue;
        if (only != NO_ID)
            return NO_ID;
        only = edge;
    }
    return only;
}
