/* A trace's activities and message ends, sorted into its lanes, for walking each from its start. */
#pragma once

#include "analysis/participation/graph.h"

typedef struct {
    const uint32_t *next_activity, *last_activity; /* by start; the outer of two comes first */
    const Keyed *next_end;                         /* by time; one at INT64_MAX closes the list */
    uint32_t end_count;
    IdArray open; /* activities that have started, inmost last */
    int64_t now_ns, active_until_ns, last_receipt_ns;
} Lane;

/* One for each of the trace's lanes, at `start_ns`. NULL if memory runs out. */
Lane *lanes_prepare(Arena *arena, const Trace *trace, int64_t start_ns, unsigned threads);

enum {
    LANE_LOOK_AHEAD = 24
};

/* The activity that owns the lane's present moment, or NULL in a gap. Sets `until_ns` to when
 * that changes, unless it never does. */
static inline const Activity *lane_owner(Arena *scratch, const Activity *activities, Lane *lane,
                                         int64_t *until_ns) {
    while (lane->open.count && activities[ARRAY_LAST(lane->open)].end_ns <= lane->now_ns)
        lane->open.count--;
    for (; lane->next_activity < lane->last_activity; lane->next_activity++) {
        if (activities[*lane->next_activity].start_ns > lane->now_ns) {
            *until_ns = activities[*lane->next_activity].start_ns;
            break;
        }
        /* A lane's activities lie among those of the others. */
        if (lane->last_activity - lane->next_activity > LANE_LOOK_AHEAD)
            PREFETCH(&activities[lane->next_activity[LANE_LOOK_AHEAD]]);
        ARRAY_PUSH(scratch, lane->open, *lane->next_activity);
    }
    if (!lane->open.count)
        return NULL;
    const Activity *owner = &activities[ARRAY_LAST(lane->open)];
    *until_ns = MIN(*until_ns, owner->end_ns);
    return owner;
}
