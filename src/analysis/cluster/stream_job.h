/* A streaming job or a flow with a rate, as what it takes from hosts at its target rate. */
#pragma once

#include "analysis/scaling/plan.h"
#include "model/flow_graph.h"

/* Both figures are for cores of speed 1. */
typedef struct {
    const char *name;
    uint32_t parallelism, group;
    double cores; /* that all its instances use */
    double busy;  /* the part of the time, for the busiest instance */
} StreamOperator;

typedef struct {
    uint32_t from, to;
    double bytes_per_s;
    bool is_forward; /* instance i to instance i; else each to all */
} StreamEdge;

/* Unit i of a group is instance i of each of its operators. They are on one host. */
typedef struct {
    const char *name; /* of its first operator */
    uint32_t first_unit, units;
} StreamGroup;

typedef struct {
    const char *name;
    double rate_per_s;
    ARRAY(StreamOperator) operators;
    ARRAY(StreamEdge) edges;
    ARRAY(StreamGroup) groups;
    uint32_t unit_count;
    double slot_bytes;   /* of memory */
    bool takes_slots;    /* one for each unit, placed by its engine; a flow's copies are threads */
    bool guesses_cores;  /* from busy time, which may be waiting */
    bool can_shrink;     /* it runs on with fewer slots than it asks for */
    bool may_shrink;     /* whether it does is not known */
    bool never_restarts; /* so it ends with any host that it is on */
} StreamJob;

typedef ARRAY(StreamJob) StreamJobs;

/* `speed` is that of the cores that it was measured on, and `pace` that times the part of one that
 * a thread could have. Both return false if memory runs out. */
bool stream_job_of_plan(Arena *arena, const ScalePlan *plan, const uint32_t *parallelism,
                        double speed, double pace, StreamJob *job);
bool stream_job_of_flow(Arena *arena, const Flow *flow, const FlowGraph *graph, StreamJob *job);
void stream_job_scale(StreamJob *job, double factor);
/* Whether some edge's bytes are known. */
bool stream_job_knows_bytes(const StreamJob *job);
