/* The analytic model of a query on its engine. docs/methods/model.md has its equations. */
#pragma once

#include "analysis/learned/work.h"

typedef struct {
    Partitioning partitioning;           /* as it comes out at this parallelism */
    uint32_t head;                       /* the first operator of its chain */
    uint32_t chain;                      /* chains are numbered from 0 */
    double cores;                        /* that it keeps busy */
    double own_utilization, utilization; /* of its busiest instance: by itself, and by its chain */
    double engine_utilization; /* the part of that which is not declared; for a chain's head */
    double imbalance;          /* the busiest instance's load over the mean */
    double buffers_per_s;
    double speed;                 /* of its slowest machine */
    double shipped_per_s, remote; /* bytes that it takes in, and their share from other workers */
    double state_cores, state_entries;
    bool follows_window;                      /* it or an operator before it has a time window */
    double buffering_s, queueing_s, window_s; /* what it adds to the latency */
    double latency_s, transit_s;              /* of its output */
    double held_s; /* the time that the sources take to fill all buffers on the way to it */
} OperatorEstimate;

typedef struct {
    OperatorEstimate *operators; /* the caller's: one for each of the query's */
    double utilization;          /* of whatever is busiest */
    double core_utilization, network_utilization;
    uint32_t
        bottleneck; /* the busiest operator; if the cores are the limit, the one that takes most */
    double doubt;   /* in the utilization: near 0 where declared waits decide it, 1 where the engine
                       does */
    uint32_t busiest_machine, busiest_worker; /* the first on that machine */
    uint32_t slots;
    double task_cores;
    double latency_s; /* with no backlog, even if it cannot keep up */
    double transit_s; /* the part of that outside of windows */
    double held_s;    /* the bottleneck's */
} Estimate;

typedef struct {
    double cores, threads; /* of the tasks */
    double state_bytes;
    double link_bytes_per_s; /* in its busier direction */
} WorkerLoad;

void estimate_query(const Query *query, const EngineCosts *costs, Estimate *estimate);
/* Of the workers `first` up to `end` together. */
WorkerLoad workers_load(const Query *query, const Estimate *estimate, uint32_t first, uint32_t end);
/* Its utilization if the engine's own work took `factor` times as long. */
double utilization_with_engine(const Query *query, const Estimate *estimate, double factor);

/* A run's latency is taken over its second half, by when a query that gets through only a share of
 * its input is behind by the rest of this time. NaN with the length. */
static inline double backlog_horizon_s(double run_length_s) {
    return 0.75 * run_length_s;
}
