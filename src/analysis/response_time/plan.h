/* The work of a flow, in the terms of the response-time model: tasks with total costs.
 *
 * The model is that of Kougka, Gounaris and Leser, "Modeling Data Flow Execution in a Parallel
 * Environment"; docs/methods/response-time.md has its equations and limits. A task is an operator,
 * the work that a blocking one does after its last record, or a thread that sends an operator's
 * output. For a flow with a rate, the totals are those of one second.
 */
#pragma once

#include "model/calibration.h"
#include "model/flow_graph.h"

/* What measured runs tell of the whole flow, where there is no calibration. */
typedef struct {
    Calibration usual; /* alpha on engines of this kind */
    uint32_t cores;    /* of the runs */
    double pace;       /* on all steps' costs, with which the model gives the runs' times */
    double warm_up_s;  /* that the compiler cost a run, whatever its records */
    bool is_cold;      /* the compiler was at work for much of it */
} SampleFit;

/* A flow and the conditions under which it is to be predicted. Cheap to copy and vary. */
typedef struct {
    const Flow *flow; /* has at least one machine */
    const FlowGraph *graph;
    const Calibration *calibration; /* or NULL */
    const SampleFit *sample;        /* or NULL; with neither, alpha is 1 */
    uint32_t cores;                 /* of every machine; 0: as the machines say */
    bool is_stream;
    double block_records; /* 0: records flow one by one */
    double cpu_factor, wait_factor;
    double carried_factor;   /* on computing, where alpha was measured on other cores */
    double action_factor;    /* on the time of a workflow's actions */
    double data_scale;       /* by which the sources have grown, and the actions may have */
    uint32_t unknown_copies; /* of an operator that does not tell its own */
    bool has_two_threads;    /* weir itself has, for simulating it */
} Scenario;

typedef struct {
    uint32_t op;
    uint32_t pool;
    uint32_t link; /* what it sends over, or NO_ID */
    uint32_t copies;
    bool blocking, is_source;
    double records;               /* in */
    double cpu_s, wait_s, send_s; /* over all records and copies, before alpha */
    double uneven_s;       /* the part of wait_s for which copies idle while the busiest works */
    double buffer_records; /* between a copy and each of its senders' copies */
    uint32_t first_channel, end_channel;
} PlanTask;

typedef enum {
    CHANNEL_STREAM,
    CHANNEL_READ_FIRST,
    CHANNEL_WAIT /* carries no records: its receiver starts when its sender ends */
} ChannelKind;

typedef struct {
    uint32_t to;
    ChannelKind kind;
    double records;
} PlanChannel;

/* The cores of one machine. */
typedef struct {
    uint32_t cores;
    const AlphaCurve *curve;
} PlanPool;

typedef struct {
    ARRAY(PlanTask) tasks; /* every channel leads to a later task */
    ARRAY(PlanChannel) channels;
    ARRAY(PlanPool) pools;
    uint32_t link_count;
    bool has_bounded_buffers;
    double start_s;
    bool has_two_threads; /* as its scenario */
} Plan;

static inline Scenario scenario_of(const Flow *flow, const FlowGraph *graph) {
    return (Scenario){.flow = flow,
                      .graph = graph,
                      .cpu_factor = 1,
                      .wait_factor = 1,
                      .carried_factor = 1,
                      .action_factor = 1,
                      .data_scale = 1,
                      .unknown_copies = 1};
}

static inline double scenario_pace(const Scenario *scenario) {
    return scenario->sample ? scenario->sample->pace : 1;
}

/* The records, or the rate, of all sources. */
double scenario_input(const Scenario *scenario);
/* One for each machine if the flow is partitioned, else one. */
uint32_t scenario_instances(const Scenario *scenario);
bool plan_build(Arena *arena, const Scenario *scenario, uint32_t instance, Plan *plan,
                Error *error);

/* How long a task takes with a core for each copy, and nothing to wait for. */
static inline double task_time_s(const PlanTask *task, double alpha) {
    return MAX((alpha * task->cpu_s + task->wait_s + task->send_s) / task->copies, task->send_s);
}

/* How many of its copies want a core at a time: one that mostly waits mostly does not. */
static inline double task_contenders(const PlanTask *task) {
    return task->cpu_s > 0 ? task->copies * task->cpu_s / (task->cpu_s + task->wait_s) : 0;
}

static inline double pool_alpha(const PlanPool *pool, double concurrent_tasks) {
    return alpha_curve_at(pool->curve, pool->cores, concurrent_tasks);
}
