#include "analysis/scaling/demand.h"

#include <math.h>

bool *find_held_back(Arena *scratch, const Window *window) {
    bool *held_back = ARENA_NEW(scratch, bool, window->topology.vertices.count);
    for (size_t i = window->topology.edges.count; held_back && i-- > 0;) {
        const FlowEdge *link = &window->topology.edges.items[i];
        held_back[link->from] |=
            held_back[link->to] || window->rates[link->to].peak_busy >= SATURATED;
    }
    return held_back;
}

static Arrival estimate(const Vertex *source, const Rates *rates, bool is_held_back,
                        double *per_s) {
    *per_s = source->has_finished ? 0 : known_or(rates->stated_per_s, rates->in_per_s);
    if (isnan(*per_s))
        return ARRIVAL_UNKNOWN;
    if (source->has_finished || !isnan(rates->stated_per_s))
        return ARRIVAL_STATED;
    if (!isnan(rates->backlog_growth_per_s)) {
        *per_s = MAX(*per_s + rates->backlog_growth_per_s, 0);
        return ARRIVAL_BACKLOG;
    }
    /* Short blockages with no bottleneck behind them are made up for at once. */
    if (rates->blocked > (is_held_back ? 0.05 : 0.5)) {
        *per_s = rates->unblocked_per_s;
        return ARRIVAL_BACK_PRESSURE;
    }
    if (is_held_back && isnan(rates->blocked) && !isnan(rates->sustained_per_s))
        return ARRIVAL_HELD_BACK;
    return rates->peak_busy >= SATURATED ? ARRIVAL_SATURATED : ARRIVAL_OBSERVED;
}

/* The sources that no name picks share what is left of the total, as they share the arrivals. */
static void share_total(const Window *window, double total_per_s, const bool *is_named,
                        double *per_s, Arrival *arrivals) {
    const Topology *topology = &window->topology;
    double arriving_per_s = 0, sharers = 0;
    for (size_t v = 0; v < topology->vertices.count; v++) {
        const Vertex *vertex = &topology->vertices.items[v];
        if (is_named[v]) {
            total_per_s -= per_s[v];
        } else if (vertex_is_source(vertex) && !vertex->has_finished) {
            arriving_per_s += per_s[v];
            sharers++;
        }
    }
    for (size_t v = 0; v < topology->vertices.count; v++) {
        const Vertex *vertex = &topology->vertices.items[v];
        if (is_named[v] || !vertex_is_source(vertex) || vertex->has_finished)
            continue;
        double share = arriving_per_s > 0 ? per_s[v] / arriving_per_s : 1 / sharers;
        per_s[v] =
            isnan(total_per_s) ? window->rates[v].unblocked_per_s : MAX(total_per_s, 0) * share;
        arrivals[v] = isfinite(per_s[v]) ? ARRIVAL_STATED : ARRIVAL_UNKNOWN;
    }
}

static void state_rates(Arena *scratch, const Window *window, const NamedNumbers *rates,
                        double *per_s, Arrival *arrivals) {
    const Topology *topology = &window->topology;
    double *stated = ARENA_NEW(scratch, double, topology->vertices.count);
    bool *is_named = ARENA_NEW(scratch, bool, topology->vertices.count);
    if (scratch->exhausted)
        return;
    for (size_t v = 0; v < topology->vertices.count; v++)
        stated[v] = -1;
    const NamedNumber *total = NULL;
    for (size_t i = 0; i < rates->count; i++) {
        if (rates->items[i].name)
            apply_to_vertices(&(NamedNumbers){&rates->items[i], 1, 1}, topology, stated);
        else
            total = &rates->items[i];
    }
    for (size_t v = 0; v < topology->vertices.count; v++) {
        if (stated[v] < 0 || !vertex_is_source(&topology->vertices.items[v]))
            continue;
        is_named[v] = true;
        per_s[v] = known_or(stated[v], window->rates[v].unblocked_per_s);
        arrivals[v] = isfinite(per_s[v]) ? ARRIVAL_STATED : ARRIVAL_UNKNOWN;
    }
    if (total)
        share_total(window, total->value, is_named, per_s, arrivals);
}

void demand_at_sources(Arena *scratch, const Window *window, const Goal *goal, double *per_s,
                       Arrival *arrivals) {
    const bool *held_back = find_held_back(scratch, window);
    for (size_t v = 0; held_back && v < window->topology.vertices.count; v++) {
        const Vertex *vertex = &window->topology.vertices.items[v];
        per_s[v] = 0;
        arrivals[v] = vertex_is_source(vertex)
                          ? estimate(vertex, &window->rates[v], held_back[v], &per_s[v])
                          : ARRIVAL_STATED;
    }
    if (goal->rates.count)
        state_rates(scratch, window, &goal->rates, per_s, arrivals);
}

void demand_propagate(Arena *scratch, const Window *window, double *per_s,
                      double *broadcast_per_s) {
    const Topology *topology = &window->topology;
    double *out_per_s = ARENA_NEW(scratch, double, topology->vertices.count);
    for (size_t v = 0; out_per_s && v < topology->vertices.count; v++) {
        const Vertex *vertex = &topology->vertices.items[v];
        const FlowEdge *inputs = vertex_inputs(topology, vertex);
        double broadcast = 0;
        if (!vertex_is_source(vertex))
            per_s[v] = 0;
        for (uint32_t i = 0; i < vertex->input_count; i++) {
            double sent = out_per_s[inputs[i].from] * window->edge_shares[vertex->first_input + i];
            per_s[v] += sent;
            broadcast += inputs[i].partitioning == PARTITIONING_BROADCAST ? sent : 0;
        }
        if (broadcast_per_s)
            broadcast_per_s[v] = broadcast;
        /* The selectivity was measured against every copy of a broadcast record. */
        double counted_per_s = per_s[v] + broadcast * (vertex->parallelism - 1);
        const Rates *rates = &window->rates[v];
        bool emits_unprompted = rates->in_per_s == 0 && rates->out_per_s > 0;
        out_per_s[v] =
            counted_per_s == 0 && !emits_unprompted ? 0 : counted_per_s * rates->selectivity;
    }
    arena_release(scratch, out_per_s);
}
