/* Finds the work that comes in bursts, such as the firing of windows and timers, from the counters
 * alone.
 *
 * Such an operator takes records for a while and does little with them, and then does much more
 * than its input accounts for. From the end of one burst to the end of the next, it has taken
 * exactly the records whose work it has done. So rates are true over that time, and no other.
 */
#pragma once

#include "model/samples.h"

/* One vertex's output or busy time, beside its input. Times are ages of the run. */
typedef struct {
    double in, work;               /* the counters at the last look */
    double recent_in, recent_work; /* their growth, of which the older part fades */
    bool is_quiet, is_firing;
    double quiet_s, firing_s; /* for how long it has been so */
    bool is_strong;           /* the last step was clearly part of the burst */
    double top_ratio;         /* of the recent work to the recent input, which fades too */
    double excess;            /* the burst's work beyond what its input accounts for */
    double ended_s;           /* the last burst; 0: none in this run */
    double spacing_s;         /* the mean of the last times between bursts, while they agree */
    uint32_t spacings;        /* how many those are */
} Pulse;

/* Zeroed, it has seen nothing. */
typedef struct {
    ARRAY(Pulse) pulses; /* two for each vertex */
    double age_s;
} Cadence;

/* What one snapshot shows of the bursts. */
typedef struct {
    double period_s;   /* of the slowest that is regular; 0: none is */
    uint32_t vertex;   /* that has it, or that has an irregular burst; or NO_ID */
    bool is_locked;    /* one of its bursts has ended lately, so the next can be waited for */
    bool is_under_way; /* an irregular one, or the first */
    bool has_ended;    /* since the last snapshot */
    bool is_draining;  /* it emits what it has kept, and takes far less */
    /* What the vertex has lately emitted for a record, at least. It is 0 unless the last step lacks
     * a clean end: the vertex is draining, or its next burst began at once. */
    double least_selectivity;
} Beat;

/* Takes each snapshot that is whole and new. `continues`: from the last, without a restart or a
 * gap. If memory runs out, `arena` is marked. */
Beat cadence_add(Cadence *cadence, Arena *arena, const Snapshot *snapshot, bool continues);
