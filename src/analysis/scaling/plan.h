/* Each operator's load, capacity and parallelism for one window. */
#pragma once

#include "analysis/scaling/demand.h"
#include "analysis/scaling/evidence.h"

/* What settled an operator's number. */
typedef enum {
    WHY_LOAD,
    WHY_BACKLOG,
    WHY_FORESEEN, /* the autoscaler expects a higher load */
    WHY_AT_LEAST, /* --min */
    /* These four keep it from shrinking as far as its load allows. */
    WHY_BURSTS,
    WHY_STEP,
    WHY_UNOBSERVED,
    WHY_TRIED_FEWER,
    WHY_FORWARD, /* the other end of a forward link */
    WHY_HELD_UP, /* a limit elsewhere keeps the full load from it */
    /* It is left as it is. */
    WHY_EXCLUDED,
    WHY_FINISHED,
    WHY_UNMEASURED,
    WHY_NO_RECORDS,
    WHY_UNKNOWN_LOAD,
    WHY_ALWAYS_BUSY,
    /* From here on, it gets less than its load asks for. */
    WHY_AT_MOST, /* --max */
    WHY_MAX_PARALLELISM,
    WHY_PARTITIONS,
    WHY_SLOTS,
    WHY_HOT_KEY,
    WHY_CORES_FULL,
    WHY_NO_GAIN,
    WHY_INTERFERENCE
} Why;

typedef struct {
    Capacity capacity;
    Evidence evidence;
    double load_per_s;
    double backlog_per_s; /* on top of that, to catch up in time */
    double need;          /* DS2's: instances that are always busy, not rounded */
    uint32_t least, most; /* its bounds */
    uint32_t for_bursts;  /* the most that a part of the window needed; or 0 */
    uint32_t hopeful;     /* what its load alone asks for */
    uint32_t recommended;
    Why why;
    Arrival arrival; /* for a source */
    FindingCause interference;
} Planned;

typedef struct {
    const Window *window;
    Planned *operators;  /* one for each vertex */
    double target_per_s; /* over all sources */
    Arrival arrival;     /* the least sure of theirs */
    double ahead_per_s;  /* what WHY_FORESEEN is for */
} ScalePlan;

/* What a parallelism can take, with all sources rising together. */
typedef struct {
    double factor;       /* of the plan's target; infinite if no capacity is known */
    uint32_t bottleneck; /* or NO_ID */
} Headroom;

/* Raises the ends of forward links to their greatest parallelism, within their bounds. */
void plan_tie_forward_links(Arena *scratch, const ScalePlan *plan, uint32_t *parallelism);

/* The part of its time that the busiest instance would be busy; NaN if that is not known. */
double plan_utilization(const ScalePlan *plan, uint32_t vertex, uint32_t parallelism);
/* `parallelism` has one for each vertex, or just one if they share their workers; NULL stands for
 * the present ones. */
Headroom plan_headroom(const ScalePlan *plan, const uint32_t *parallelism);
/* NULL if memory runs out. */
uint32_t *plan_recommended(Arena *arena, const ScalePlan *plan);

static inline bool why_restrains(Why why) {
    return why >= WHY_BURSTS && why <= WHY_TRIED_FEWER;
}

static inline bool why_is_limit(Why why) {
    return why >= WHY_AT_MOST;
}

/* Against a hot key, at most this many times the instances that even keys need are worth having. */
#define MOST_SPENT_ON_SKEW 2.0

/* A load that exceeds a capacity by no more than this is within the error of measuring it. */
#define PLAN_TOLERANCE 1.001
