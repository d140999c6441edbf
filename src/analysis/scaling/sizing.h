/* The answer of `weir size` and `weir predict` for a streaming job: a plan for all that was
 * measured, and how far plans for its parts agree with it. */
#pragma once

#include "analysis/scaling/peak.h"
#include "model/deployment.h"

typedef enum {
    CONFIDENCE_NONE, /* nothing was measured */
    CONFIDENCE_LOW,
    CONFIDENCE_MEDIUM,
    CONFIDENCE_HIGH
} Confidence;

typedef struct {
    Measurement measurement;
    Peak peak;
    double utilization;
    ScalePlan plan;
    ARRAY(ScalePlan) parts;
    uint32_t *parallelism; /* recommended, or asked about */
    Headroom headroom;     /* of that */
    uint32_t slots, present_slots;
    uint32_t cores; /* the needs of all operators together, at that utilization */
    /* sizing_prefer_cache sets these. */
    Findings findings;
    const double *cache_bytes;     /* for each vertex, in all, or 0; NULL if none needs more */
    const uint32_t *without_cache; /* the parallelism that would do in place of that */
    uint32_t slots_without_cache;
    /* sizing_assess sets these, and the job's engine the last. */
    bool has_caveat;
    Confidence confidence;
    const char *doubt; /* why it is not higher, or NULL */
    Deployment deployment;
} Sizing;

/* Fills a sizing whose measurement and peak are set. `asked` is NULL for the
 * recommended parallelism, or else changes the present one. The caller adds the place to an error.
 */
bool sizing_make(Arena *arena, const Goal *goal, const Curve *curves, const NamedNumbers *asked,
                 Sizing *sizing, Warnings *warnings, Error *error);

static inline bool sizing_meets_target(const Sizing *sizing) {
    return sizing->headroom.factor * PLAN_TOLERANCE >= 1;
}
