#include "analysis/scaling/head_of_line.h"

#include <math.h>

static const double NEVER_IDLE = 0.95, NOTABLY_BLOCKED = 0.1;
/* Instances that are less busy than this wait for something else, such as a slow link. */
static const double LEAST_USABLE = 1.0 / 3;

/* Its producers always have records for it and wait for room, yet none of its instances is full. */
static bool blocks_producers(const Window *window, uint32_t v) {
    const Vertex *vertices = window->topology.vertices.items, *vertex = &vertices[v];
    const FlowEdge *inputs = vertex_inputs(&window->topology, vertex);
    const Rates *rates = &window->rates[v];
    bool blocks = vertex->input_count && vertex->parallelism > 1 && !window->counts_waits_twice &&
                  rates->peak_busy < SATURATED && !(rates->blocked >= NOTABLY_BLOCKED);
    for (uint32_t i = 0; blocks && i < vertex->input_count; i++) {
        const Rates *producer = &window->rates[inputs[i].from];
        blocks = inputs[i].partitioning == PARTITIONING_HASH &&
                 vertices[inputs[i].from].output_count == 1 && producer->out_per_s > 0 &&
                 producer->blocked >= NOTABLY_BLOCKED &&
                 known_or(producer->busy, 0) + producer->blocked >= NEVER_IDLE;
    }
    return blocks;
}

/* One instance starves no other. So the part of their time that p instances can use is taken to be
 * a power of p, which one measurement settles. */
void head_of_line_apply(const Window *window, uint32_t vertex, const Curve *curve,
                        Capacity *capacity) {
    const Rates *rates = &window->rates[vertex];
    bool blocks = blocks_producers(window, vertex);
    if (!blocks && !(curve && curve->starving > 0))
        return;
    double present = capacity->measured;
    double used = rates->in_per_s / capacity_at(capacity, capacity->measured), usable = 1;
    capacity->is_blocking = blocks && used >= LEAST_USABLE && used < 1;
    if (capacity->is_blocking)
        usable = used;
    else if (curve && window->end_s - curve->starved_s <= CURVE_MEMORY_S &&
             rates->peak_busy < SATURATED)
        usable = fmin(fmax(pow(present, -curve->starving), used), 1);
    capacity->lost_time = 1 - usable;
    capacity->starving = usable < 1 ? MIN(-log(usable) / log(present), STEEPEST_FALL) : 0;
    capacity->true_rate *= usable;
}

void head_of_line_remember(const Window *window, uint32_t vertex, Curve *curve) {
    if (curve->starving == 0 && !blocks_producers(window, vertex))
        return;
    uint32_t key_groups = window->topology.vertices.items[vertex].max_parallelism;
    Capacity capacity = capacity_measure(window, vertex, key_groups, true, NULL);
    head_of_line_apply(window, vertex, curve, &capacity);
    curve->starving = capacity.starving;
    curve->starved_s = capacity.is_blocking ? window->end_s : curve->starved_s;
}
