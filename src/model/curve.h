/* How an operator's rate per instance has been seen to change with its parallelism, and the limits
 * that it has been seen to meet.
 *
 * Between points the curve is a power law through its two neighbours; beyond them, a power law
 * fitted to all. A zeroed curve knows nothing, and is flat.
 */
#pragma once

#include "base/common.h"

enum {
    CURVE_POINTS = 12
};

/* A steeper fall is not carried beyond what was seen: it would ask for instances without end. */
#define STEEPEST_FALL 0.35

typedef struct {
    uint32_t parallelism;
    double log_parallelism, log_rate;
    double seen_s;
} CurvePoint;

/* Records a second for one instance, and when that was seen. 0: never. */
typedef struct {
    double per_s, seen_s;
} SeenRate;

/* More instances than `parallelism` were tried, and did not help or made the job fail. */
typedef struct {
    uint32_t parallelism; /* 0: no such trial */
    double per_s;         /* what all instances together could take */
    double load_per_s;    /* the trial says nothing of a load above this */
    double slots;         /* nor of a cluster with more; may be NaN */
    double from_s, until_s;
} Ceiling;

/* Fewer instances than `parallelism` were tried, and could not keep up or made the job fail. */
typedef struct {
    uint32_t parallelism; /* 0: no such trial */
    double per_s;         /* what one instance could take then; 0 if the job failed or stalled */
    double from_s;
} Floor;

typedef struct {
    CurvePoint points[CURVE_POINTS]; /* by rising parallelism */
    uint32_t count;
    uint32_t latest;    /* the parallelism of the latest lesson; 0: none since it was loaded */
    SeenRate sustained; /* the highest */
    SeenRate saturated; /* the latest at which it had no time to spare */
    double starving, starved_s; /* as in a Capacity; and when head-of-line blocking was last seen */
    double async_until_s;       /* it is taken to work asynchronously until then */
    bool has_had_watermarks;
    Ceiling ceiling;
    Floor floor;
} Curve;

enum {
    CURVE_MEMORY_S = 7 * 24 * 3600
};

/* 0 once it is too old to trust. */
static inline double seen_rate_at(SeenRate seen, double now_s) {
    return now_s - seen.seen_s <= CURVE_MEMORY_S ? seen.per_s : 0;
}

/* A new rate at an unchanged parallelism means that records have become cheaper or dearer, so the
 * whole curve moves with it. Points are forgotten after a week. */
void curve_learn(Curve *curve, uint32_t parallelism, double true_rate, double now_s);
void curve_forget(Curve *curve, uint32_t parallelism);
/* The logarithm of the rate per instance, but for a constant. */
double curve_log_rate(const Curve *curve, uint32_t parallelism);

/* One whose `until_s` is 0 holds for an hour, and four times as long each time that it is found
 * again. */
void curve_set_ceiling(Curve *curve, Ceiling ceiling);
void curve_forget_trials(Curve *curve);
