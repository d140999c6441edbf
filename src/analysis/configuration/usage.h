/* One application's row in a table of many: what it held, what of that it wasted, and why. */
#pragma once

#include "model/finding.h"
#include "model/job.h"
#include "model/price.h"

typedef struct {
    uint32_t cores, executors; /* no executors: the driver ran the tasks */
    double duration_s, core_hours;
} Footprint;

typedef struct {
    const char *name;
    double start_s; /* since 1970 */
    bool has_finished;
    bool lacks_work; /* the log is cut off, or has gaps */
    Footprint held;  /* from the application's start to its end */
    double cost;     /* of that */
    /* In which no task ran, or one that failed or was killed. */
    double wasted_core_hours, wasted_cost;
    Finding finding; /* its first; of no kind if it has none */
    /* With the cheapest configuration that is no slower. No cores unless the run is whole. */
    Footprint enough;
    const char *conf;                    /* or NULL */
    double saving;                       /* a part of its cost */
    double saved_core_hours, saved_cost; /* with memory counted as cores */
} RunUsage;

typedef struct {
    size_t runs;
    double core_hours, wasted_core_hours, wasted_cost;
    double saved_core_hours, saved_cost;
    double saved_held_hours; /* the saved part of core_hours */
} JobTotals;

void job_totals_add(JobTotals *totals, const RunUsage *usage);
/* The job has a run. */
bool run_usage_measure(Arena *arena, const Job *job, Price price, RunUsage *usage,
                       Warnings *warnings, Error *error);
/* A copy that refers to neither the job nor the arena that it was made in. Its finding keeps
 * only its texts and its gain. */
RunUsage run_usage_copy(Arena *arena, const RunUsage *usage);
/* 0 for two runs of one job. */
int job_name_compare(const char *first, const char *second);
