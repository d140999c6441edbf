/* Puts streaming jobs on hosts, and finds the rate that each then sustains. A job is as fast as the
 * fullest core, link or instance that it uses allows. */
#pragma once

#include "analysis/cluster/sharing.h"
#include "analysis/cluster/stream_job.h"

/* An engine fills one host after another, in an order that nobody chooses. */
typedef enum {
    PLACE_AS_LISTED,
    PLACE_AT_WORST,
    PLACE_AT_BEST
} PlacementRule;

typedef struct {
    uint32_t *hosts;       /* by unit */
    uint32_t max_units;    /* of each group, for want of slots; 0: the job does not run */
    double factor;         /* the most that it can take, over its target rate; may be infinite */
    uint32_t resource, op; /* which of them limits it; the other is NO_ID, or both are */
} Placement;

/* The jobs are placed in turn, on the hosts that are never lost. NULL if memory runs out. */
Placement *place_streams(Arena *arena, const HostList *list, StreamJobs jobs, PlacementRule rule,
                         StandingLoad *standing);

static inline uint32_t placed_units(const Placement *placement, uint32_t wanted) {
    return MIN(wanted, placement->max_units);
}
