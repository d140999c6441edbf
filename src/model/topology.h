/* The shape of a streaming job as it runs: what can be given instances, and how records reach it.
 */
#pragma once

#include "model/flow.h"

typedef struct {
    const char *name;
    const char *detail; /* what it does, by the engine's plan; may be empty */
    uint32_t depth;     /* 0 for the head, and one more than that of the operator that feeds it */
} ChainedOperator;

/* Each operator comes after the one that feeds it. */
typedef ARRAY(ChainedOperator) Chain;

/* An operator, or a chain of operators that run in one thread. */
typedef struct Vertex {
    const char *id; /* stays the same when the job restarts */
    const char *name;
    uint32_t parallelism;
    uint32_t max_parallelism; /* also its number of key groups; 0: no bound */
    uint32_t partitions;      /* that a source reads; 0: not known */
    uint32_t slot_group;      /* vertices of one group share slots; below the vertex count */
    double period_s;          /* between the firings of its window; 0: none is known */
    const char **places;      /* the worker of each instance; may be NULL */
    bool has_finished;
    double usual_share; /* where the edges are guessed: its input over the sources' output */
    /* topology_finish sets these. */
    uint32_t first_input, input_count; /* in Topology.edges */
    uint32_t output_count;
    /* From the engine's plan, where that is known. */
    Chain chain;
    bool needs_watermarks; /* it has a window of event time */
} Vertex;

typedef struct {
    ARRAY(Vertex) vertices;
    FlowEdges edges;
    bool is_guessed; /* the edges are not known, so each source has one to every other vertex */
} Topology;

/* Puts producers before their consumers, keeping the order where it can, and sorts the edges by
 * consumer. If `places` is not NULL it receives each vertex's new index. Fails on a cycle; the
 * caller adds the place. */
bool topology_finish(Arena *arena, Topology *topology, uint32_t *places, Error *error);

/* The slots that these numbers of instances take. NULL stands for the present ones. */
uint32_t topology_slots(Arena *scratch, const Topology *topology, const uint32_t *parallelism);

bool topology_has_parallelism(const Topology *topology, const uint32_t *parallelism, size_t count);

/* The shape alone, as a flow. */
Flow *topology_flow(Arena *arena, const Topology *topology, Error *error);

static inline bool vertex_is_source(const Vertex *vertex) {
    return vertex->input_count == 0;
}

static inline const FlowEdge *vertex_inputs(const Topology *topology, const Vertex *vertex) {
    return vertex->input_count ? &topology->edges.items[vertex->first_input] : NULL;
}
