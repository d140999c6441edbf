#include "analysis/scaling/loads.h"

#include "analysis/scaling/head_of_line.h"

#include <math.h>

typedef struct {
    uint32_t units;
    bool can_be_hot;
} Split;

static Split split_of_source(const Vertex *source, const Rates *rates) {
    /* An instance with nothing to read shows that there are no more partitions with data. */
    bool has_spare = rates->active <
                     MIN(source->parallelism, source->partitions ? source->partitions : UINT32_MAX);
    return (Split){has_spare ? rates->active : source->partitions, true};
}

/* How a vertex's load divides among its instances, given the same for its producers. */
static Split split_of(const Window *window, uint32_t v, const Split *earlier) {
    const Vertex *vertex = &window->topology.vertices.items[v];
    if (vertex_is_source(vertex))
        return split_of_source(vertex, &window->rates[v]);
    const FlowEdge *inputs = vertex_inputs(&window->topology, vertex);
    Split split = {window->vocabulary->stream.task_name ? vertex->max_parallelism : 0, false};
    for (uint32_t i = 0; i < vertex->input_count; i++) {
        if (inputs[i].partitioning == PARTITIONING_HASH)
            return (Split){vertex->max_parallelism, true};
        if (inputs[i].partitioning == PARTITIONING_SINGLE && vertex->input_count == 1)
            return (Split){1, false};
        if (inputs[i].partitioning == PARTITIONING_FORWARD && vertex->input_count == 1)
            return earlier[inputs[i].from];
        split.can_be_hot |= inputs[i].partitioning != PARTITIONING_REBALANCE;
    }
    return split;
}

ScalePlan plan_loads(Arena *arena, const Window *window, const Goal *goal, const Curve *curves) {
    size_t count = window->topology.vertices.count;
    ScalePlan plan = {.window = window, .operators = ARENA_NEW(arena, Planned, count)};
    double *loads = ARENA_NEW(arena, double, count);
    double *broadcasts = ARENA_NEW(arena, double, count);
    double *backlogs = ARENA_NEW(arena, double, count);
    Arrival *arrivals = ARENA_NEW(arena, Arrival, count);
    Split *splits = ARENA_NEW(arena, Split, count);
    Evidence *evidence = evidence_of(arena, window, curves);
    if (arena->exhausted)
        return plan;
    demand_at_sources(arena, window, goal, loads, arrivals);
    for (uint32_t v = 0; v < count; v++) {
        plan.target_per_s += loads[v];
        plan.arrival = MAX(plan.arrival, arrivals[v]);
        if (goal->catch_up_s > 0)
            backlogs[v] = known_or(window->rates[v].backlog, 0) / goal->catch_up_s;
    }
    demand_propagate(arena, window, loads, broadcasts);
    demand_propagate(arena, window, backlogs, NULL);
    for (uint32_t v = 0; v < count; v++) {
        splits[v] = split_of(window, v, splits);
        Capacity capacity = capacity_measure(window, v, splits[v].units, splits[v].can_be_hot,
                                             curves ? &curves[v] : NULL);
        capacity.broadcast_share = loads[v] > 0 ? broadcasts[v] / loads[v] : 0;
        head_of_line_apply(window, v, curves ? &curves[v] : NULL, &capacity);
        if (curves)
            evidence_apply(window, v, &curves[v], loads[v], &evidence[v], &capacity);
        if (goal->trusts_busy_time)
            evidence[v].gap = GAP_NONE;
        plan.operators[v] = (Planned){.capacity = capacity,
                                      .evidence = evidence[v],
                                      .load_per_s = loads[v],
                                      .backlog_per_s = known_or(backlogs[v], 0),
                                      .need = loads[v] / capacity.true_rate,
                                      .arrival = arrivals[v]};
    }
    return plan;
}
