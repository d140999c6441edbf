/* A flow's pipeline segments, and a closed-form estimate of its response time from them.
 *
 * A segment is a set of tasks that stream into each other. It takes the time of equation 3, and
 * starts when the segments that block it have ended, and the cores have had time for their work.
 * The estimate is the latest end. It ignores how long a pipeline takes to fill, and part of what
 * segments that run side by side cost each other.
 */
#pragma once

#include "predict/plan.h"

typedef struct {
    uint32_t *of_task; /* numbered from 0, so that none blocks an earlier one */
    uint32_t count;
    double estimate_s;
} Segments;

/* False if memory runs out. */
bool segments_find(Arena *arena, const Plan *plan, Segments *segments);
