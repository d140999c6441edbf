/* The rate that each operator must sustain: what arrives at the sources, carried downstream through
 * each operator's selectivity without rounding. */
#pragma once

#include "analysis/scaling/goal.h"

/* How a source's rate is known, from the surest way to the least sure. */
typedef enum {
    ARRIVAL_STATED,
    ARRIVAL_BACKLOG,       /* what it took, and the growth of what waits */
    ARRIVAL_OBSERVED,      /* what it took, with nothing holding it back */
    ARRIVAL_SATURATED,     /* what it took while fully busy: more may be arriving */
    ARRIVAL_HELD_BACK,     /* what it took before a full operator, with no word on its waits */
    ARRIVAL_BACK_PRESSURE, /* what it would take if it were never blocked */
    ARRIVAL_UNKNOWN
} Arrival;

/* Fills each source's rate, and how it is known. Other vertices get 0. */
void demand_at_sources(Arena *scratch, const Window *window, const Goal *goal, double *per_s,
                       Arrival *arrivals);

/* Given the sources' entries of `per_s`, fills the others. A broadcast record counts once;
 * `broadcast_per_s`, unless NULL, receives how many of them there are. An entry is NaN if a
 * producer's selectivity is not known. */
void demand_propagate(Arena *scratch, const Window *window, double *per_s, double *broadcast_per_s);

/* For each vertex, whether something downstream of it is fully busy. */
bool *find_held_back(Arena *scratch, const Window *window);
