#include "engines/components.h"

#include "base/secrets.h"
#include "model/flow_graph.h"

#include <math.h>

/* With fewer, the meter would have no window left, as it distrusts the first snapshot. */
enum {
    FEWEST_TALLIES_IN_A_SERIES = 3
};

Component *graph_component(Arena *arena, ComponentGraph *graph, const char *name) {
    uint32_t id = names_intern(arena, &graph->names, slice_of(name));
    if (id == graph->components.count)
        ARRAY_PUSH(arena, graph->components,
                   (Component){names_text(&graph->names, id), .intake = {NAN, NAN, NAN}});
    return id < graph->components.count ? &graph->components.items[id] : NULL;
}

const Component *graph_find(const ComponentGraph *graph, const char *name) {
    uint32_t id = graph ? names_find(&graph->names, slice_of(name)) : NO_ID;
    return id == NO_ID ? NULL : &graph->components.items[id];
}

const ComponentInstance *component_find(const Component *component, const char *id, size_t guess) {
    for (size_t i = 0; component && i < component->instances.count; i++) {
        const ComponentInstance *one =
            &component->instances.items[(guess + i) % component->instances.count];
        if (strcmp(one->id, id) == 0)
            return one;
    }
    return NULL;
}

void component_count_output(Arena *arena, Component *component, const char *stream,
                            double records) {
    for (size_t i = 0; i < component->outputs.count; i++) {
        if (strcmp(component->outputs.items[i].name, stream) == 0) {
            component->outputs.items[i].records += records;
            return;
        }
    }
    ARRAY_PUSH(arena, component->outputs,
               (OutputStream){arena_copy(arena, slice_of(stream)), records});
}

/* Records that the subscriber has lately been sent; NaN if that is not known. */
static double records_sent(const Component *producer, const Subscription *input, double *all) {
    double sent = 0;
    *all = 0;
    for (size_t i = 0; i < producer->outputs.count; i++) {
        const OutputStream *stream = &producer->outputs.items[i];
        *all += stream->records;
        sent += strcmp(stream->name, input->stream) == 0 ? stream->records : 0;
    }
    return sent * input->copies;
}

/* One for each producer and partitioning of a consumer, however many streams it takes. */
static FlowEdges list_edges(Arena *arena, const ComponentGraph *graph) {
    FlowEdges edges = {0};
    for (uint32_t to = 0; to < graph->components.count; to++) {
        const Component *consumer = &graph->components.items[to];
        size_t first = edges.count;
        for (size_t i = 0; i < consumer->inputs.count; i++) {
            const Subscription *input = &consumer->inputs.items[i];
            uint32_t from = names_find(&graph->names, slice_of(input->component));
            size_t at = first;
            while (at < edges.count && (edges.items[at].from != from ||
                                        edges.items[at].partitioning != input->partitioning))
                at++;
            if (from != NO_ID && at == edges.count)
                ARRAY_PUSH(arena, edges, flow_edge(from, to, input->partitioning));
        }
    }
    return edges;
}

/* A bolt may feed an earlier one. Marks each edge that leads back, in a walk from the spouts. */
static bool *find_back_edges(Arena *scratch, size_t count, FlowEdges edges) {
    FlowGraph graph;
    bool *is_back = ARENA_NEW(scratch, bool, edges.count),
         *is_open = ARENA_NEW(scratch, bool, count);
    uint32_t *next = ids_new(scratch, count), *path = ARENA_NEW(scratch, uint32_t, count);
    flow_graph_sort(scratch, count, edges, (FlowOrders){0}, ORDER_AS_LISTED, &graph);
    for (size_t turn = 0; !scratch->exhausted && edges.items && turn < 2 * count; turn++) {
        uint32_t root = (uint32_t)(turn < count ? turn : turn - count), depth = 0;
        if (next[root] != NO_ID || (turn < count && !flow_is_source(&graph, root)))
            continue;
        for (next[path[depth++] = root] = 0; depth;) {
            uint32_t v = path[depth - 1];
            if (!(is_open[v] = next[v] < flow_group_size(graph.outputs, v))) {
                depth--;
                continue;
            }
            uint32_t edge = flow_group_item(graph.outputs, v, next[v]++), to = edges.items[edge].to;
            is_back[edge] = is_open[to];
            if (next[to] == NO_ID)
                next[path[depth++] = to] = 0;
        }
    }
    return is_back;
}

/* What comes back in a loop is put down to the records that came forward. */
static void share_inputs(const ComponentGraph *graph, const Component *consumer,
                         const uint32_t *places, const Vertex *vertex, Snapshot *snapshot) {
    const FlowEdge *edges = vertex_inputs(&snapshot->topology, vertex);
    double *shares = snapshot->edge_shares + vertex->first_input, forward = 0, back = 0;
    for (size_t i = 0; i < consumer->inputs.count; i++) {
        const Subscription *input = &consumer->inputs.items[i];
        uint32_t from = names_find(&graph->names, slice_of(input->component)), at = 0;
        if (from == NO_ID)
            continue;
        while (at < vertex->input_count &&
               (edges[at].from != places[from] || edges[at].partitioning != input->partitioning))
            at++;
        double all, sent = records_sent(&graph->components.items[from], input, &all);
        if (at < vertex->input_count)
            shares[at] += all > 0 ? sent / all : NAN;
        *(at < vertex->input_count ? &forward : &back) += sent;
    }
    for (uint32_t at = 0; back > 0 && forward > 0 && at < vertex->input_count; at++)
        shares[at] *= 1 + back / forward;
}

static const char *masked(Arena *arena, const char *text) {
    return text ? secrets_masked(arena, slice_of(text)) : NULL;
}

static Vertex vertex_of(Arena *arena, const Component *component, uint32_t index, bool has_places) {
    size_t count = component->instances.count;
    Vertex vertex = {.id = masked(arena, component->name),
                     .name = masked(arena, component->name),
                     .parallelism = (uint32_t)MAX(count, 1),
                     .max_parallelism = component->tasks,
                     .partitions = component->partitions,
                     .slot_group = index,
                     .places = has_places && count ? ARENA_NEW(arena, const char *, count) : NULL};
    for (size_t i = 0; vertex.places && i < count; i++)
        vertex.places[i] = masked(arena, component->instances.items[i].place);
    return vertex;
}

/* Everything but the counters. `order` receives the component of each vertex. */
static bool shape_snapshot(Arena *arena, Arena *scratch, const ComponentGraph *graph,
                           Snapshot *snapshot, uint32_t **order, Error *error) {
    size_t count = graph->components.count;
    *snapshot = graph->outline;
    snapshot->job_id = masked(arena, snapshot->job_id);
    snapshot->job_name = masked(arena, snapshot->job_name);
    snapshot->cluster_id = masked(arena, snapshot->cluster_id);
    snapshot->version = masked(arena, snapshot->version);
    Topology *topology = &snapshot->topology;
    FlowEdges edges = list_edges(scratch, graph);
    const bool *is_back = find_back_edges(scratch, count, edges);
    uint32_t *places = ARENA_NEW(scratch, uint32_t, count);
    *order = ARENA_NEW(scratch, uint32_t, count);
    if (scratch->exhausted)
        return error_no_memory(error);
    for (uint32_t i = 0; i < count; i++)
        ARRAY_PUSH(arena, topology->vertices,
                   vertex_of(arena, &graph->components.items[i], i, snapshot->cluster.workers > 1));
    for (size_t i = 0; i < edges.count; i++)
        if (!is_back[i])
            ARRAY_PUSH(arena, topology->edges, edges.items[i]);
    snapshot->edge_shares = ARENA_NEW(arena, double, topology->edges.count);
    if (!topology_finish(arena, topology, places, error))
        return false;
    if (!snapshot_add_intakes(arena, snapshot))
        return error_no_memory(error);
    for (uint32_t i = 0; i < count; i++) {
        const Component *component = &graph->components.items[i];
        (*order)[places[i]] = i;
        snapshot->intakes[places[i]] = component->intake;
        snapshot->strains[places[i]] = component->strain;
        snapshot->is_whole &= component->instances.count > 0;
        share_inputs(graph, component, places, &topology->vertices.items[places[i]], snapshot);
    }
    return true;
}

/* An estimate from samples can exceed the time that there was. */
static Counters counters_of(Tally tally) {
    double busy_s = isnan(tally.busy_s) ? NAN : MIN(tally.busy_s, tally.span_s);
    return (Counters){
        tally.records_in, tally.records_out, busy_s, tally.span_s - known_or(busy_s, 0), 0, NAN};
}

bool graph_snapshot(Arena *arena, const ComponentGraph *graph, Snapshot *snapshot, Error *error) {
    Arena scratch = {0};
    uint32_t *order;
    bool made = shape_snapshot(arena, &scratch, graph, snapshot, &order, error);
    for (size_t v = 0; made && snapshot->is_whole && v < graph->components.count; v++) {
        const Component *component = &graph->components.items[order[v]];
        for (size_t i = 0; i < component->instances.count; i++)
            ARRAY_PUSH(arena, snapshot->counters, counters_of(component->instances.items[i].total));
    }
    arena_free(&scratch);
    return made && (!arena->exhausted || error_no_memory(error));
}

static bool add_series(Arena *arena, Arena *scratch, const ComponentGraph *graph, Snapshot shape,
                       const uint32_t *order, Samples *samples) {
    ARRAY(const ComponentInstance *) instances = {0};
    size_t steps = SIZE_MAX;
    for (size_t v = 0; v < graph->components.count; v++) {
        const Component *component = &graph->components.items[order[v]];
        for (size_t i = 0; i < component->instances.count; i++) {
            ARRAY_PUSH(scratch, instances, &component->instances.items[i]);
            steps = MIN(steps, component->instances.items[i].recent.count);
        }
    }
    Tally *sums = ARENA_NEW(scratch, Tally, instances.count);
    if (scratch->exhausted || !instances.count || !steps)
        return !scratch->exhausted;
    shape.is_whole = true;
    samples->snapshots.count = 0;
    samples->is_past = true;
    samples->are_totals = steps < FEWEST_TALLIES_IN_A_SERIES;
    for (size_t left = steps; left-- > 0;) {
        Snapshot snapshot = shape;
        snapshot.time_s -= (double)left * shape.refresh_s;
        for (size_t i = 0; i < instances.count; i++) {
            const ComponentInstance *one = instances.items[i];
            sums[i] = tally_sum(sums[i], one->recent.items[one->recent.count - 1 - left]);
            ARRAY_PUSH(arena, snapshot.counters, counters_of(sums[i]));
        }
        if (!samples->are_totals || !left)
            ARRAY_PUSH(arena, samples->snapshots, snapshot);
    }
    return !arena->exhausted;
}

bool graph_past(Arena *arena, const ComponentGraph *graph, Samples *samples, Error *error) {
    Arena scratch = {0};
    Snapshot shape;
    uint32_t *order;
    bool made =
        shape_snapshot(arena, &scratch, graph, &shape, &order, error) &&
        (add_series(arena, &scratch, graph, shape, order, samples) || error_no_memory(error));
    arena_free(&scratch);
    return made;
}
