/* How an operator's rate per instance has been seen to change with its parallelism.
 *
 * Between points the curve is a power law through its two neighbours; beyond them, a power law
 * fitted to all. A zeroed curve knows nothing, and is flat.
 */
#pragma once

#include "base/common.h"

enum {
    CURVE_POINTS = 12
};

typedef struct {
    uint32_t parallelism;
    double log_parallelism, log_rate;
    double seen_s;
} CurvePoint;

typedef struct {
    CurvePoint points[CURVE_POINTS]; /* by rising parallelism */
    uint32_t count;
    uint32_t latest; /* the parallelism of the latest lesson; 0: none since it was loaded */
    /* More instances than this were tried and did not help. 0: no such trial. */
    uint32_t ceiling;
    double ceiling_from_s, ceiling_until_s;
} Curve;

/* A new rate at an unchanged parallelism means that records have become cheaper or dearer, so the
 * whole curve moves with it. Points are forgotten after a week. */
void curve_learn(Curve *curve, uint32_t parallelism, double true_rate, double now_s);
void curve_forget(Curve *curve, uint32_t parallelism);
/* The logarithm of the rate per instance, but for a constant. */
double curve_log_rate(const Curve *curve, uint32_t parallelism);

/* It holds for an hour, and four times as long each time that it is found again. */
void curve_set_ceiling(Curve *curve, uint32_t parallelism, double now_s);
/* 0 if none holds. */
uint32_t curve_ceiling(const Curve *curve, double now_s);
