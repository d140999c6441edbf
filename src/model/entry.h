/* One thing that the autoscaler saw, decided or did, in words. It is what is printed, what the
 * history keeps, and what a user's command is given. docs/reference/autoscale.md describes it. */
#pragma once

#include "base/array.h"

typedef struct {
    const char *id, *name;
    uint32_t from, to;
    double load_per_s, true_rate;
    double utilization; /* at `from` instances and that load */
    const char *reason;
} EntryOperator;

typedef struct {
    double slot_s;
    uint32_t rescales;
    double worst_backlog;
} JobCosts;

/* What a recorded job cost, beside what it would have at weir's sizes. */
typedef struct {
    JobCosts recorded, weirs;
    double span_s;
    double restart_s;   /* that each of weir's steps is taken to stop the job for */
    bool knows_backlog; /* the recorded one */
    bool guesses_load;  /* for some of the time, more may have arrived than the job took */
    bool is_unobserved; /* an operator had fewer instances than were seen to suffice */
} BackTest;

typedef struct {
    double time_s; /* since 1970 */
    const char *job_id, *job_name;
    const char *action;
    const char *reason;
    double target_per_s; /* NaN, with no operators, if nothing was measured */
    ARRAY(EntryOperator) operators;
    const char *cluster_id;   /* from the history, where it is empty if not known; else NULL */
    const BackTest *backtest; /* or NULL */
} Entry;

typedef struct {
    double time_s;
    const char *job_name, *operator_name;
    uint32_t parallelism;
    double span_s, in_per_s, out_per_s, true_rate, busy, blocked, backlog;
    const char *cluster_id; /* as in an Entry */
} HistorySample;

typedef struct {
    ARRAY(Entry) entries;
    ARRAY(HistorySample) samples;
} HistoryPage;
