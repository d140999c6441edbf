/* Whether an operator is short of cache for its state, rather than of cores.
 *
 * A record costs its own work and its time in the store. That time is shared out over the look-ups,
 * of which a miss counts several times. A larger cache turns misses into hits: in proportion, until
 * it holds all the state. That is exact if all keys are equally likely, and cautious if not.
 * docs/methods/sizing.md gives the figures.
 */
#pragma once

#include "model/samples.h"

typedef enum {
    CACHE_NO_MATTER, /* it has no store, or spends little time there */
    CACHE_UNSEEN,    /* it may be short: the look-ups or their time were not measured */
    CACHE_ENOUGH,    /* the store takes its time, but more cache would gain little */
    CACHE_SHORT
} CacheVerdict;

typedef struct {
    CacheVerdict verdict;
    double hit_rate; /* NaN if it is not known */
    /* If it is short: the cache that it should have over all instances, and its true rate then. */
    double wanted_bytes, true_rate;
} CacheNeed;

CacheNeed cache_need(const Window *window, uint32_t vertex);

/* The cache that would hold all of its state, going by the size of that. */
double cache_for_all_bytes(const Window *window, uint32_t vertex);

/* For any verdict but CACHE_NO_MATTER. It has no remedy yet. */
Finding cache_finding(Arena *arena, const Window *window, uint32_t vertex, const CacheNeed *need);
