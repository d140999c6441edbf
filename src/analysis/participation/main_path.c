#include "analysis/participation/main_path.h"

static double weight_of(const Criticality *criticality, uint32_t edge) {
    return edge == NO_ID ? 0 : criticality->edges.items[edge].weight;
}

/* By vertex. NULL if memory runs out. */
static uint32_t *find_heaviest_out(Arena *scratch, const Criticality *criticality) {
    const CriticalEdge *edges = criticality->edges.items;
    size_t vertices = 0;
    for (size_t id = 0; id < criticality->edges.count; id++)
        vertices = MAX(vertices, (size_t)MAX(edges[id].from, edges[id].to) + 1);
    uint32_t *heaviest = ids_new(scratch, vertices);
    for (uint32_t id = 0; heaviest && id < criticality->edges.count; id++)
        if (edges[id].weight > weight_of(criticality, heaviest[edges[id].from]))
            heaviest[edges[id].from] = id;
    return heaviest;
}

bool main_path_visit(const Criticality *criticality,
                     void (*visit)(void *context, const Stretch *stretch), void *context) {
    Arena scratch = {0};
    const CriticalEdge *edges = criticality->edges.items;
    const uint32_t *heaviest_out = find_heaviest_out(&scratch, criticality);
    int64_t now_ns = criticality->start_ns;
    /* Where no path spans the run, the next one takes over. */
    for (uint32_t next = 0; heaviest_out && next < criticality->edges.count;) {
        uint32_t id = next;
        for (; next < criticality->edges.count && edges[next].start_ns == edges[id].start_ns;
             next++)
            id = edges[next].weight > edges[id].weight ? next : id;
        for (; id != NO_ID && edges[id].start_ns >= now_ns; id = heaviest_out[edges[id].to]) {
            criticality_visit_edge(criticality, id, visit, context);
            now_ns = edges[id].end_ns;
        }
    }
    bool has_memory = !scratch.exhausted;
    arena_free(&scratch);
    return has_memory;
}
