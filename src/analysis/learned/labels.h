/* A run's latency and throughput, from what the query job counted.
 *
 * Back pressure can take minutes to fill the engine's buffers and reach a source, so the sources'
 * own rate would flatter a short run. Instead each operator's backlog, what was sent to it less
 * what it took, is followed: its lowest point in the second quarter of the run is compared with
 * that in the last. The growth between them is the share of its input that the operator does not
 * get through. An operator that ran out of input in the last quarter has caught up, whatever is
 * under way to it.
 */
#pragma once

#include "analysis/learned/query.h"
#include "model/query_run.h"

enum {
    RUN_TICKS = 128
};

/* One operator's. A keyed one has a lane for each instance, any other one lane. */
typedef struct {
    uint32_t lanes;
    double *arrived, *taken; /* by lane, then by tick */
    double *unrested; /* by lane: the instances that never ran out of input in the last quarter */
    double cpu_ns;    /* of the threads that it runs in */
    /* In the second half: */
    double emitted;
    double firings, late_sum_ms; /* of single keys' time windows, and how long after their ends */
    double results[2], latency_sum_us[2]; /* at a sink, by quarter */
} RunCounts;

/* Room for each operator's counts, with a source's arrivals filled in. NULL if memory runs out. */
RunCounts *run_counts_new(Arena *arena, const Query *query, double length_s);

/* Sets the figures of a run whose length is set, and whether they had settled. Fails if no result
 * came. */
bool label_run(Arena *scratch, const Query *query, const RunCounts *counts, QueryRun *run,
               Error *error);
