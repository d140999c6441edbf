#include "analysis/scaling/first_size.h"

/* Gives both ends of each forward edge the larger value, or the smaller. */
static void level_forward_edges(const Topology *topology, double *values,
                                double (*choose)(double, double)) {
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t i = 0; i < topology->edges.count; i++) {
            const FlowEdge *edge = &topology->edges.items[i];
            double *from = &values[edge->from], *to = &values[edge->to];
            if (edge->partitioning == PARTITIONING_FORWARD && *from != *to) {
                *from = *to = choose(*from, *to);
                has_changed = true;
            }
        }
    }
}

uint32_t *first_size(Arena *arena, const NamedNumbers *predicted, const Goal *goal,
                     const Topology *topology) {
    size_t count = topology->vertices.count;
    uint32_t *sizes = ARENA_NEW(arena, uint32_t, count);
    double *wanted = ARENA_NEW(arena, double, count), *own = ARENA_NEW(arena, double, count);
    double *most = vertex_values(arena, &goal->most, topology);
    double *excluded = vertex_values(arena, &goal->excluded, topology);
    if (arena->exhausted)
        return NULL;
    for (size_t i = 0; i < predicted->count; i++) {
        apply_to_vertices(&(NamedNumbers){&predicted->items[i], 1, 1}, topology, own);
        for (size_t v = 0; v < count; v++)
            wanted[v] = fmax(wanted[v], own[v]);
    }
    for (size_t v = 0; v < count; v++) {
        const Vertex *vertex = &topology->vertices.items[v];
        most[v] = excluded[v] > 0 ? vertex->parallelism : most[v] > 0 ? most[v] : INFINITY;
        most[v] = fmin(most[v], vertex->max_parallelism ? vertex->max_parallelism : INFINITY);
    }
    level_forward_edges(topology, wanted, fmax);
    level_forward_edges(topology, most, fmin);
    for (size_t v = 0; v < count; v++)
        sizes[v] =
            (uint32_t)fmax(fmin(wanted[v], most[v]), topology->vertices.items[v].parallelism);
    return sizes;
}
